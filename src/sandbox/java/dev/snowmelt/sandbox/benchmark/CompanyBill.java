package dev.snowmelt.sandbox.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static dev.snowmelt.sandbox.benchmark.Figure.megabytes;
import static dev.snowmelt.sandbox.benchmark.Figure.text;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.sandbox.benchmark.Company.Model;
import dev.snowmelt.sandbox.client.Response;
import dev.snowmelt.sandbox.core.Counter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/**
 * What an hour of the {@link Company} costs, with four runs and one build, before BigQuery's
 * minimums. Two transfers copy it side by side: one as {@code init} writes it, and one with release
 * 0.3.0's settings, whose first copy also stands for a reload.
 */
final class CompanyBill {
  private static final String INIT = "init";
  private static final String RELEASE = "release";
  private static final String DESTINATION_LABEL = "/configuration/labels/snowmelt_destination";
  static final Duration SCHEDULE = Duration.ofMinutes(15);

  static final double SCALED_BYTES = 500e9;
  static final int HOURS_A_MONTH = 730;
  static final double DOLLARS_A_BYTE_READ = 6.25 / (1L << 40);

  /** From AWS in North America or Europe. */
  static final double DOLLARS_A_BYTE_UNLOADED = 90 / 1e12;

  /** The least that a waking bills: a minute of the smallest warehouse, at $3 a credit. */
  static final double DOLLARS_A_WAKING = 3.0 / 60;

  /** Ranges come from a random sample, so equal settings differ by a few percent. */
  private static final double NOISE = 1.05;

  private record Bytes(long read, long unloaded) {
    double dollars() {
      return read * DOLLARS_A_BYTE_READ + unloaded * DOLLARS_A_BYTE_UNLOADED;
    }

    String asMultiplesOf(long size) {
      return text("%.3f× read, %.3f× unloaded", (double) read / size, (double) unloaded / size);
    }
  }

  /** One transfer's runs in an hour. */
  private record Hour(List<Rig.Cost> runs) {
    JsonNode entry(Model model) {
      return Response.table(runs.get(0).report(), model.qualifiedName());
    }

    Bytes of(Model model) {
      String destination = entry(model).path("destination").asText();
      return new Bytes(
          runs.stream()
              .flatMap(run -> run.jobs().stream())
              .filter(job -> job.at(DESTINATION_LABEL).asText().equalsIgnoreCase(destination))
              .mapToLong(Rig.Cost::bytesProcessedBy)
              .sum(),
          runs.stream()
              .map(run -> Response.table(run.report(), model.qualifiedName()))
              .mapToLong(entry -> entry.path("bytesUnloaded").asLong())
              .sum());
    }

    /** A job that counted for no object would make one look cheaper than it is. */
    void checkAllReadIsOf(List<Model> models) {
      long ofObjects = models.stream().mapToLong(model -> of(model).read()).sum();
      checkState(
          ofObjects == read(),
          "The objects' jobs read %s bytes, but all jobs %s.",
          ofObjects,
          read());
    }

    private long read() {
      return runs.stream().mapToLong(Rig.Cost::bytesProcessed).sum();
    }

    Month month(double scale) {
      long unloaded = runs.stream().mapToLong(Rig.Cost::bytesUnloaded).sum();
      long wakings =
          runs.stream().filter(run -> run.count(Counter.WAREHOUSE_STATEMENTS) > 0).count();
      return new Month(
          read() * scale * DOLLARS_A_BYTE_READ * HOURS_A_MONTH,
          unloaded * scale * DOLLARS_A_BYTE_UNLOADED * HOURS_A_MONTH,
          wakings * DOLLARS_A_WAKING * HOURS_A_MONTH);
    }
  }

  private record Month(double bigQuery, double egress, double warehouse) {
    @Override
    public String toString() {
      return text(
          "$%,.0f (BigQuery $%,.0f, egress $%,.0f, warehouse at least $%,.0f)",
          bigQuery + egress + warehouse, bigQuery, egress, warehouse);
    }
  }

  private final Rig rig;
  private final Company company;
  private final Hour reload;
  private final Hour init = new Hour(new ArrayList<>());
  private final Hour release = new Hour(new ArrayList<>());

  private CompanyBill(Rig rig, List<Model> models) {
    this.rig = rig;
    var sandbox = rig.sandbox();
    company = new Company(sandbox.snowflake(), models, rig.size().of(Company.ROWS, 50));
    CompanyTransfers.write(sandbox, INIT, CompanyTransfers.ofInit(sandbox, INIT), models);
    CompanyTransfers.write(sandbox, RELEASE, CompanyTransfers.ofRelease030(RELEASE), models);
    run(INIT);
    reload = new Hour(List.of(run(RELEASE)));
  }

  static List<Figure> measure(Rig rig, List<Model> models) {
    return new CompanyBill(rig, models).measure();
  }

  private List<Figure> measure() {
    // What the first two changes cost does not recur, so they are not measured.
    for (int i = 0; i < rig.size().of(2, 0); i++) {
      load();
      company.build();
      run(INIT);
      run(RELEASE);
    }
    for (int runsLeft = rig.size().of(4, 1); runsLeft > 0; runsLeft--) {
      load();
      if (runsLeft == 1) {
        company.build();
      }
      init.runs().add(run(INIT));
      release.runs().add(run(RELEASE));
    }
    List.of(init, release, reload).forEach(hour -> hour.checkAllReadIsOf(company.models()));
    List<Figure> figures = new ArrayList<>();
    company.models().forEach(model -> figures.add(figure(model)));
    figures.add(month());
    figures.add(idleRun());
    return figures;
  }

  private void load() {
    rig.sandbox().clock().advance(SCHEDULE);
    company.load();
  }

  private Rig.Cost run(String transfer) {
    return rig.call(Map.of("transfer", transfer));
  }

  private Figure figure(Model model) {
    Bytes bytes = init.of(model);
    long size = size(init, model);
    long releaseSize = size(release, model);
    OptionalDouble most = mostRead(model);
    return Figure.judged(
        text("An hour of `%s`, %s, of %s †", model.name(), model.description(), megabytes(size)),
        text(
            "0.3.0's settings: %s. A reload: %s",
            release.of(model).asMultiplesOf(releaseSize),
            reload.of(model).asMultiplesOf(releaseSize)),
        bytes.asMultiplesOf(size),
        (most.isPresent() ? "≤ " + most.getAsDouble() + "× read; " : "") + "no dearer than 0.3.0's",
        bytes.read() <= most.orElse(Double.POSITIVE_INFINITY) * size
            && bytes.dollars() <= release.of(model).dollars() * NOISE);
  }

  /** The target for an hour, as a multiple of the destination's size. */
  private static OptionalDouble mostRead(Model model) {
    boolean tracked = model instanceof Company.Raw;
    return switch (model.changes()) {
      case APPENDED, RECENT -> OptionalDouble.of(tracked ? 0.1 : 0.05);
      case SCATTERED -> tracked ? OptionalDouble.of(4.5) : OptionalDouble.empty();
      case STAMPED -> OptionalDouble.empty();
    };
  }

  /** One factor scales all three, since narrower types do not make the company any smaller. */
  private Figure month() {
    double scale =
        SCALED_BYTES / company.models().stream().mapToLong(model -> size(release, model)).sum();
    return Figure.noted(
        "A month of these objects, scaled to 500 GB †",
        text(
            "0.3.0's settings: %s. An hourly reload: %s",
            release.month(scale), reload.month(scale)),
        init.month(scale).toString());
  }

  private Figure idleRun() {
    rig.sandbox().clock().advance(SCHEDULE);
    Rig.Cost idle = run(INIT);
    return Figure.judged(
        "The company's idle run",
        "",
        Bills.statementsAndJobs(idle),
        "none",
        idle.count(Counter.WAREHOUSE_STATEMENTS) + idle.count(Counter.BIGQUERY_JOBS) == 0);
  }

  private long size(Hour hour, Model model) {
    return rig.bytesOf(hour.entry(model));
  }
}
