package dev.snowmelt.action.check;

import dev.snowmelt.config.SchemaFileDraft;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.plan.layout.LayoutNotes;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.report.Bill;
import dev.snowmelt.report.Finding;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Proposes what {@code partitioning} AUTO would choose, where a table does not have it. For a
 * transfer that does not use that setting, the choice is added to a draft of its schema file.
 */
record Proposals(Transfer transfer, Survey survey, SchemaFileDraft draft, Tariff prices) {
  /** {@code chosen} is the layout that a new table, or a requested full copy, would get. */
  List<Finding> propose(TableCost cost, StorageLayout chosen) {
    TableId table = cost.source().table().id();
    StorageLayout present = cost.storage();
    List<Finding> findings = new ArrayList<>();
    StorageLayout.Choice<List<Identifier>> key = chosen.mergeKey();
    if (key != null
        && key.chosenBy() == StorageLayout.Chooser.SNOWMELT
        && !key.equals(present.mergeKey())) {
      Identifier column = key.value().get(0);
      String message =
          "The key %s %s It need not be unique."
              .formatted(column, saving(cost, present.withMergeKey(key)));
      findings.add(
          automatic()
              ? byFullCopy(table, message)
              : mark(table, column, Overlay.Usage.PRIMARY_KEY, null, message));
    }
    StorageLayout.Choice<Partitioning> partitions = chosen.partitioning();
    if (partitions != null
        && partitions.chosenBy() == StorageLayout.Chooser.SNOWMELT
        && !partitions.equals(present.partitioning())) {
      String message =
          "%s %s That holds if most changes are to recent rows."
              .formatted(
                  StringUtils.capitalize(partitions.value().toString()),
                  saving(cost, present.withPartitioning(partitions)));
      findings.add(partitioning(cost, partitions.value(), message));
    }
    return findings;
  }

  private Finding partitioning(TableCost cost, Partitioning by, String message) {
    TableId table = cost.source().table().id();
    if (automatic()) {
      return byFullCopy(table, "The table has grown enough for a new layout. " + message);
    }
    Finding finding =
        by instanceof Partitioning.ByTime time
            ? mark(
                table,
                cost.layout().columnNamed(by.column()).orElseThrow().source().name(),
                Overlay.Usage.PARTITIONING,
                time.unit(),
                message)
            : Finding.warning(
                table.text(),
                message,
                "The schema file cannot say that, so first set in params: \"partitioning\": \"AUTO\"");
    return survey.destinations().listed(table).isPresent()
        ? Finding.of(
            finding.level(),
            finding.subject(),
            LayoutNotes.howToChange(message, transfer.id(), table),
            finding.fix())
        : finding;
  }

  private boolean automatic() {
    return transfer.partitioning() == Transfer.PartitioningMode.AUTO;
  }

  private Finding byFullCopy(TableId table, String message) {
    return Finding.warning(table.text(), message, null)
        .fixedBy(LayoutNotes.howToChange("", transfer.id(), table));
  }

  private String saving(TableCost cost, StorageLayout proposed) {
    return "would save about %s of %s a month in BigQuery and egress, by %s."
        .formatted(
            Bill.money(cost.savedBy(proposed, prices)),
            Bill.money(prices.ofBytes(cost.month(prices))),
            cost.measured() != null ? "its measured runs" : "its size");
  }

  /** An entry that serves several tables is left to its author. */
  private Finding mark(
      TableId table,
      Identifier column,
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
    draft.mark(config, column, usage, unit);
    return Finding.warning(table.text(), message, null);
  }
}
