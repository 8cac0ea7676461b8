package dev.snowmelt.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.action.status.Health;
import dev.snowmelt.action.status.TableStatus;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.Remark;
import dev.snowmelt.report.Remarks;
import dev.snowmelt.spi.SideTable;
import dev.snowmelt.table.WriteMode;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;

/** A table on its transfer's page. */
record TableRow(TableStatus status, Instant now) implements TableList.Row {
  @Override
  public String name() {
    return status.table().text();
  }

  @Override
  public String destination() {
    return status.destination() == null ? "" : status.dataset() + "." + status.destination();
  }

  /** What lies behind its state. */
  String detail() {
    TableStatus.Progress batch = status.batch();
    if (batch != null) {
      return "%s%s%s, begun %s"
          .formatted(
              batch.live() ? "" : "no call is working on it; left at ",
              batch.step(),
              batch.rows() == null ? "" : " " + Words.count(batch.rows(), "row"),
              Words.ago(batch.since(), now));
    }
    Instant next = status.pace() == null ? null : status.pace().nextBatchAt();
    if (next != null && next.isAfter(now)) {
      return "next batch in " + Words.span(Duration.between(now, next).toSeconds());
    }
    if (status.absentSince() != null) {
      return "not found since " + Words.of(status.absentSince());
    }
    return status.health() == Health.GONE ? "no longer in the patterns" : "";
  }

  List<Remark> remarks() {
    return Remarks.of(Json.tree(status));
  }

  BillText thisMonth() {
    return BillText.of(status.monthToDate());
  }

  BillText lastMonth() {
    return BillText.of(status.lastMonth());
  }

  String lag() {
    return Words.span(status.lagSeconds());
  }

  String lastTime() {
    TableStatus.LastBatch last = requireNonNull(status.lastBatch());
    String took = last.millis() > 0 ? ", took " + Words.millis(last.millis()) : "";
    return Words.ago(last.startedAt(), now) + took;
  }

  String writeMode() {
    return status.destination() == null
        ? ""
        : Words.setting(requireNonNullElse(status.writeMode(), WriteMode.REPLACE));
  }

  boolean appends() {
    return status.writeMode() != null && !status.writeMode().appliesDeletes();
  }

  String withheld() {
    return String.join(", ", status.withheld());
  }

  String retention() {
    Long left = status.retentionLeftSeconds();
    return left != null && left == 0 ? "lapsed" : Words.span(left);
  }

  String proven() {
    return status.provenAt() == null ? "never" : Words.ago(status.provenAt(), now);
  }

  String snapshotCount() {
    return status.snapshots().isEmpty() ? "" : Words.count(status.snapshots().size(), "snapshot");
  }

  /** The statements that delete its snapshots, oldest first. */
  String drops() {
    return status.snapshots().stream()
        .map(
            name ->
                "DROP %s IF EXISTS `%s.%s`;"
                    .formatted(
                        SideTable.KEPT.idIn(name.text()).isPresent() ? "TABLE" : "SNAPSHOT TABLE",
                        status.dataset(),
                        name))
        .collect(Collectors.joining("\n"));
  }
}
