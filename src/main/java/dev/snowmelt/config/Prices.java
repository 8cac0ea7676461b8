package dev.snowmelt.config;

import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The prices, in dollars, by which usage is turned into money.
 *
 * @param egressPerTb null for Snowflake's list price, which depends on where the account is
 */
public record Prices(double bigQueryPerTib, @Nullable Double egressPerTb, double perCredit) {
  /** On-demand BigQuery, and Snowflake's Enterprise edition. */
  public static final Prices LIST = new Prices(6.25, null, 3);

  static Optional<Prices> read(Fields params, String name) {
    Fields given = params.object(name).allow("bigquery_tib", "egress_tb", "credit");

    return Optional.of(
        new Prices(
            amount(given, "bigquery_tib").orElse(LIST.bigQueryPerTib),
            amount(given, "egress_tb").orElse(null),
            amount(given, "credit").orElse(LIST.perCredit)));
  }

  static Optional<Double> amount(Fields fields, String name) {
    return fields
        .text(name, Pattern.compile("\\d{1,9}(\\.\\d{1,6})?"), "an amount of dollars such as 6.25")
        .map(Double::valueOf);
  }
}
