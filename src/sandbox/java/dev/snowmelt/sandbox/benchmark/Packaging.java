package dev.snowmelt.sandbox.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static dev.snowmelt.sandbox.benchmark.Figure.median;
import static dev.snowmelt.sandbox.benchmark.Figure.ratio;
import static dev.snowmelt.sandbox.benchmark.Figure.seconds;
import static dev.snowmelt.sandbox.benchmark.Figure.text;

import com.google.common.base.Stopwatch;
import com.google.common.base.Strings;
import dev.snowmelt.sandbox.FunctionProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The jar against two builds of src/sandbox/baseline, which deploy/sandbox makes. */
final class Packaging {
  private static final int NATIVE_MEBIBYTES = 200;

  private Packaging() {}

  /** The medians of several starts, and the most memory that the function had in any. */
  private record Starts(Duration ours, Duration empty, long mebibytes) {
    Figure judge(String work, double limit) {
      double ratio = ratio(ours, empty);
      return Figure.judged(
          work,
          seconds(empty) + ", an empty JVM function",
          text("%s, %.2f×", seconds(ours), ratio),
          "≤ " + limit + "×",
          ratio <= limit);
    }
  }

  static List<Figure> start(Rig rig) {
    return List.of(starts(rig).judge("Process start to the end of a first idle run", 2.5));
  }

  static List<Figure> nativeStart(Rig rig) {
    String work = "Native executable: process start to the end of a first idle run";
    String executable = System.getenv("SNOWMELT_EXECUTABLE");
    if (Strings.isNullOrEmpty(executable)) {
      return List.of(Figure.noted(work, "", "not measured: set `SNOWMELT_EXECUTABLE`"));
    }
    rig.useExecutable(Path.of(executable).toAbsolutePath());
    Starts starts = starts(rig);
    return List.of(
        starts.judge(work, 0.5),
        Figure.judged(
            "Native executable: peak memory by then",
            "",
            starts.mebibytes() + " MiB",
            "≤ " + NATIVE_MEBIBYTES + " MiB",
            starts.mebibytes() <= NATIVE_MEBIBYTES));
  }

  private static Starts starts(Rig rig) {
    rig.transfer("cold", Map.of());
    rig.createTables(1);
    rig.run("cold", 1);
    rig.function().kill();
    List<Duration> ours = new ArrayList<>();
    List<Duration> theirs = new ArrayList<>();
    long mebibytes = 0;
    try (var empty =
        FunctionProcess.start(
            rig.sandbox(), Rig.instanceOf(Rig.MEBIBYTES).withJar(baseline(rig, "empty")))) {
      empty.kill();
      for (int i = 0; i < rig.size().of(7, 1); i++) {
        theirs.add(firstReply(empty, () -> checkState(empty.client().run("cold").status() == 200)));
        empty.kill();
        ours.add(firstReply(rig.function(), () -> rig.run("cold", 0)));
        mebibytes = Math.max(mebibytes, rig.peakMebibytes());
        rig.function().kill();
      }
    }
    rig.stopFunction();
    return new Starts(median(ours), median(theirs), mebibytes);
  }

  private static Duration firstReply(FunctionProcess function, Runnable call) {
    var watch = Stopwatch.createStarted();
    function.restart();
    call.run();
    return watch.elapsed();
  }

  static List<Figure> size(Rig rig) {
    double megabytes = FunctionProcess.Options.standard().jar().toFile().length() / 1e6;
    return List.of(
        Figure.judged(
            "Deployed jar",
            text(
                "%.1f MB with the clients' dependencies",
                baseline(rig, "clients").toFile().length() / 1e6),
            text("%.1f MB", megabytes),
            "≤ 60 MB",
            megabytes <= 60));
  }

  /** The tests build no baselines, so there the jar is compared with itself. */
  private static Path baseline(Rig rig, String name) {
    return rig.size() == Size.SMALL
        ? FunctionProcess.Options.standard().jar()
        : Path.of(System.getProperty("sandbox.build"), "baseline", name, "baseline-runner.jar");
  }
}
