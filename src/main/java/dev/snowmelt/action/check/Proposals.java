package dev.snowmelt.action.check;

import com.google.common.collect.Streams;
import dev.snowmelt.config.SchemaFileDraft;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.report.Bill;
import dev.snowmelt.report.Finding;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleFunction;
import java.util.function.DoublePredicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Adds to a draft of the schema file the partition columns and keys that would save something. */
record Proposals(Transfer transfer, Survey survey, SchemaFileDraft draft) {
  private static final double LEAST_DOLLARS = 1;
  private static final double LEAST_SHARE = 0.25;

  /**
   * BigQuery allows 10,000 partitions and works best with large ones, so smaller tables get months.
   */
  private static final long DAILY_FROM_BYTES = 1L << 40;

  /** A row would change its partition with each update of such a column. */
  private static final Pattern MOVING =
      Pattern.compile("(?i)updat|modif|chang|load|sync|delet|last|valid_?to|expir|birth");

  List<Finding> propose(TableCost cost) {
    Layout layout = cost.layout();
    TableId table = cost.source().table().id();
    double dollars =
        Bill.of(cost.month(), null, transfer.prices(), Rates.ASSUMED).bigqueryDollars();
    DoublePredicate worthwhile = share -> share >= LEAST_SHARE && share * dollars >= LEAST_DOLLARS;
    DoubleFunction<String> saving =
        share ->
            "would save about %s of %s a month in BigQuery, by %s."
                .formatted(
                    Bill.money(share * dollars),
                    Bill.money(dollars),
                    cost.measured() != null ? "its measured runs" : "its size");
    List<Finding> findings = new ArrayList<>();
    double byKey = cost.savedBy(cost.partitioning(), true);
    if (layout.writeMode().keyUse() == WriteMode.KeyUse.OPTIONAL
        && layout.key().isEmpty()
        && worthwhile.test(byKey)) {
      likelyKey(table, layout)
          .ifPresent(
              key ->
                  findings.add(
                      mark(
                          table,
                          key,
                          Overlay.Usage.PRIMARY_KEY,
                          null,
                          "The key %s %s It need not be unique."
                              .formatted(key.source().name(), saving.apply(byKey)))));
    }
    Partitioning.Unit unit =
        cost.bytes() >= DAILY_FROM_BYTES ? Partitioning.Unit.DAY : Partitioning.Unit.MONTH;
    double byPartitions = cost.savedBy(new Partitioning(new ColumnName("any"), unit), false);
    if (layout.partitioning() == null
        && cost.partitioning() == null
        && worthwhile.test(byPartitions)) {
      String existing =
          survey.destinations().listed(table).isPresent() ? " " + Partitioning.HOW_TO_CHANGE : "";
      partitionColumn(cost)
          .ifPresent(
              by ->
                  findings.add(
                      mark(
                          table,
                          by,
                          Overlay.Usage.PARTITIONING,
                          unit,
                          "A partition for each %s of %s %s That holds if most changes are to recent rows.%s"
                              .formatted(
                                  unit.name().toLowerCase(Locale.ROOT),
                                  by.source().name(),
                                  saving.apply(byPartitions),
                                  existing))));
    }
    return findings;
  }

  /** An entry that serves several tables is left to its author. */
  private Finding mark(
      TableId table,
      Column column,
      Overlay.Usage usage,
      Partitioning.@Nullable Unit unit,
      String message) {
    TableConfig config = survey.config(table);
    if (config.hasEntry()
        && survey.matched().stream()
                .filter(other -> survey.config(other).overlay().equals(config.overlay()))
                .count()
            > 1) {
      return Finding.warning(
          table.text(),
          message,
          "Its entry in the schema file serves several schemas: give it one of its own, and ask again.");
    }
    draft.mark(config, column.source().name(), usage, unit);
    return Finding.warning(table.text(), message, null);
  }

  /** A column named ID, or after its table, as ORDER_ID is in FCT_ORDERS. */
  private static Optional<Column> likelyKey(TableId table, Layout layout) {
    String name = table.name().folded();
    return layout.columns().stream()
        .filter(column -> column.type().clusters())
        .filter(
            column -> {
              String folded = column.source().name().folded();
              String noun = folded.replaceFirst("(?i)y?_?(id|key|sk)$", "");
              return !noun.equals(folded)
                  && name.matches("(?is).*" + Pattern.quote(noun) + "(y|ies|e?s)?");
            })
        .findFirst();
  }

  /** Changes tend to follow Snowflake's clustering key, and then the table's own key. */
  private Optional<Column> partitionColumn(TableCost cost) {
    Set<Identifier> clustered =
        Identifier.allIn(survey.catalog().clusteringKey(cost.source().table()));
    List<Column> columns = cost.layout().columns();
    return Streams.concat(
            columns.stream().filter(column -> clustered.contains(column.source().name())),
            cost.layout().keyColumns().stream(),
            columns.stream())
        .filter(
            column ->
                column.type().partitions() && !MOVING.matcher(column.source().name().text()).find())
        .findFirst();
  }
}
