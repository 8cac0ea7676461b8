package dev.snowmelt.action.check;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.FormatMethod;
import dev.snowmelt.action.check.CostModel.Partitions;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.report.Finding;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.WriteMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Each table's monthly BigQuery bill at the transfer's schedule, and what would cut it. */
final class CostEstimate {
  /** Only the costliest tables get a finding each. */
  private static final int MOST_LISTED = 20;

  private static final double COSTLY_DOLLARS = 10;

  /** Snowflake lists a compressed size. */
  private static final int ASSUMED_COMPRESSION = 4;

  private static final int HOURLY = 720;
  private static final int DAILY = 30;

  private record Estimate(double dollars, Finding finding) {}

  private record Remedy(String change, CostModel after) {}

  private final Transfer transfer;
  private final double runs;
  private final Queue<Estimate> estimates = new ConcurrentLinkedQueue<>();
  private final AtomicInteger withoutSize = new AtomicInteger();

  CostEstimate(Transfer transfer) {
    this.transfer = transfer;
    runs = transfer.schedule().enabled() ? transfer.schedule().cadence().monthlyCalls() : 1;
  }

  /** Estimates one table. Many threads may call it. */
  void add(Source.Listed listed, Layout layout, Optional<Destination.Target> destination) {
    long stored = destination.map(Destination.Target::bytes).orElse(0L);
    if (destination.isEmpty() && listed.bytes() == null) {
      withoutSize.incrementAndGet();
      return;
    }
    SourceTable source = listed.table();
    boolean increments = trackable(source, layout) && source.tracking();
    Optional<Column> partitionColumn =
        destination
            .map(Destination.Target::partitioning)
            .orElse(Optional.ofNullable(layout.partitioning()))
            .map(Partitioning::column)
            .flatMap(layout::columnNamed);
    var model =
        new CostModel(
            stored > 0 ? stored : requireNonNullElse(listed.bytes(), 0L) * ASSUMED_COMPRESSION,
            layout.writeMode(),
            (double) layout.keyColumns().size() / layout.columns().size(),
            partitionColumn.map(by -> partitions(source, layout, by)).orElse(Partitions.NONE),
            increments,
            runs);
    String message =
        text(
            "About %s a month in BigQuery, if it changes before each of %s. It holds %s%s, and %s.",
            money(model.dollars()),
            runsText(),
            size(model.bytes()),
            stored > 0 ? "" : ", taken as " + ASSUMED_COMPRESSION + " times its size in Snowflake",
            method(model));
    List<Remedy> remedies = new ArrayList<>();
    if (partitionColumn.isEmpty()) {
      partitioning(source, layout, model).ifPresent(remedies::add);
    }
    remedies.addAll(otherRemedies(source, layout, model));
    estimates.add(
        new Estimate(
            model.dollars(),
            new Finding(
                level(model.dollars()), source.id().text(), message, fix(model, remedies))));
  }

  private boolean trackable(SourceTable source, Layout layout) {
    return transfer.tableConfigs().defaults().incremental() && source.trackable(layout);
  }

  private static Partitions partitions(SourceTable source, Layout layout, Column by) {
    if (!source.timeTravels()) {
      return Partitions.NONE;
    }
    return layout.uniqueKey().isEmpty() || layout.keyColumns().contains(by)
        ? Partitions.KNOWN
        : Partitions.SEARCHED;
  }

  private static String method(CostModel model) {
    boolean whole =
        model.partitions() == Partitions.NONE
            || (!model.increments() && model.mode().mergesFullCopies());
    String part = whole ? "all of it" : "the partitions that it touches";
    if (!model.increments()) {
      return "each change copies " + part;
    }
    return !model.mode().appliesDeletes()
        ? "each change pays only for its new rows"
        : "each update pays for " + part;
  }

  /** Suggests a date or time column, one of the key if there is one. */
  private static Optional<Remedy> partitioning(SourceTable source, Layout layout, CostModel model) {
    List<Column> columns = new ArrayList<>(layout.keyColumns());
    columns.addAll(layout.columns());
    return columns.stream()
        .filter(column -> column.type().partitions())
        .findFirst()
        .map(
            column ->
                new Remedy(
                    text(
                        "Partition it by a date or time column, such as %s: give that \"usageType\": [\"PARTITIONING\"] in the schema file. It takes effect when the destination is created",
                        column.source().name().text()),
                    model.with(partitions(source, layout, column))));
  }

  private List<Remedy> otherRemedies(SourceTable source, Layout layout, CostModel model) {
    List<Remedy> remedies = new ArrayList<>();
    if (model.mode().keyUse() == WriteMode.KeyUse.OPTIONAL && layout.keyColumns().isEmpty()) {
      remedies.add(
          new Remedy(
              "Declare its primary key in Snowflake, or mark one in the schema file",
              model.withKeyShare(1.0 / layout.columns().size())));
    }
    if (trackable(source, layout) && !source.tracking()) {
      remedies.add(
          new Remedy(
              text(
                  "Turn on change tracking: %s %s SET CHANGE_TRACKING = TRUE",
                  source.alterCommand(), transfer.tableSql(source.id())),
              model.withIncrements()));
    }
    boolean hourly = runs >= 2 * HOURLY;
    remedies.add(
        new Remedy(
            text(
                "Run it less often, in a transfer with \"schedule\": \"every %s\"",
                hourly ? "1 hours" : "24 hours"),
            model.withRuns(hourly ? HOURLY : DAILY)));
    return remedies;
  }

  /** The changes that each save a dollar and a quarter of the bill, the best one first. */
  private static @Nullable String fix(CostModel model, List<Remedy> remedies) {
    double worthwhile = model.dollars() - Math.max(1, model.dollars() / 4);
    return StringUtils.stripToNull(
        remedies.stream()
            .filter(remedy -> remedy.after().dollars() <= worthwhile)
            .sorted(comparingDouble(remedy -> remedy.after().dollars()))
            .map(remedy -> "For about " + money(remedy.after().dollars()) + ": " + remedy.change())
            .map(sentence -> sentence + ".")
            .collect(joining(" ")));
  }

  /** The total with its assumptions, and then the costliest tables. */
  List<Finding> findings() {
    if (estimates.isEmpty() && withoutSize.get() == 0) {
      return List.of();
    }
    List<Estimate> sorted =
        estimates.stream()
            .sorted(
                comparingDouble(Estimate::dollars)
                    .reversed()
                    .thenComparing(estimate -> estimate.finding().subject()))
            .toList();
    int listed = Math.min(MOST_LISTED, sorted.size());
    String message =
        text(
            "BigQuery would bill about %s a month for %,d table(s), at $%s a TiB. This assumes a small change to every table before each of %s, touching %s%% of a partitioned table. A run that finds no change is free.",
            money(total(sorted)),
            sorted.size(),
            CostModel.DOLLARS_PER_TIB,
            runsText(),
            CostModel.TOUCHED_PERCENT);
    List<Estimate> rest = sorted.subList(listed, sorted.size());
    if (!rest.isEmpty()) {
      message +=
          text(
              " The costliest %s are listed. The others come to %s, and at most %s each: name one in \"tables\" for its own estimate.",
              listed, money(total(rest)), money(rest.get(0).dollars()));
    }
    if (withoutSize.get() > 0) {
      message +=
          text(
              " Left out: %,d view(s) or other objects whose size is unknown until their first copy.",
              withoutSize.get());
    }
    List<Finding> findings = new ArrayList<>(List.of(Finding.ok("cost", message)));
    sorted.subList(0, listed).forEach(estimate -> findings.add(estimate.finding()));
    return findings;
  }

  private static double total(List<Estimate> some) {
    return some.stream().mapToDouble(Estimate::dollars).sum();
  }

  private static Finding.Level level(double dollars) {
    return dollars >= COSTLY_DOLLARS ? Finding.Level.WARNING : Finding.Level.OK;
  }

  private String runsText() {
    return transfer.schedule().enabled()
        ? text(runs < 10 ? "%.1f runs" : "%,.0f runs", runs)
        : "its runs, which are taken to be one a month since it has no schedule";
  }

  private static String money(double dollars) {
    return text(dollars < COSTLY_DOLLARS ? "$%.2f" : "$%,.0f", dollars);
  }

  private static String size(double bytes) {
    return bytes < 1 << 30
        ? text("%,.1f MiB", bytes / (1 << 20))
        : text("%,.1f GiB", bytes / (1 << 30));
  }

  @FormatMethod
  private static String text(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }
}
