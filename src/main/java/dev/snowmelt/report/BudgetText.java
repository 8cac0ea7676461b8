package dev.snowmelt.report;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import org.apache.commons.lang3.time.DurationFormatUtils;

/**
 * The words for the {@code budget} of a status and the {@code pace} of a table, from their JSON.
 */
public final class BudgetText {
  private BudgetText() {}

  public static String standing(JsonNode budget) {
    String full = money(budget, "fullScheduleDollars");
    String paced = money(budget, "pacedDollars");
    return "The monthly_budget is %s. By the runs of the last days, a month costs about %s on the full schedule%s."
        .formatted(
            money(budget, "dollars"),
            full,
            paced.equals(full) ? "" : ", and about " + paced + " with the waits");
  }

  public static String pace(JsonNode pace) {
    String wait =
        Json.read(pace.path("nextBatchAt"), Instant.class)
            .map(at -> "its next batch is due at " + Remarks.TIME.format(at))
            .orElse("it waits after each batch");
    long seconds = pace.path("waitSeconds").asLong();
    return "To keep to the budget, %s.%s On the full schedule it would cost about %s a month. With a monthly_budget of %s it would not wait."
        .formatted(
            wait,
            seconds == 0
                ? ""
                : " The wait is "
                    + DurationFormatUtils.formatDurationWords(seconds * 1000, true, true)
                    + ".",
            money(pace, "fullScheduleDollars"),
            pace.path("freedAtDollars").asText());
  }

  private static String money(JsonNode owner, String field) {
    return Bill.money(owner.path(field).asDouble());
  }
}
