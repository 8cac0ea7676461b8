package dev.snowmelt.sandbox.snowflake.engine;

import com.google.common.base.Splitter;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Environment;
import dev.snowmelt.sandbox.core.ObjectName;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.sql.From;
import dev.snowmelt.sandbox.sql.Query;
import dev.snowmelt.sandbox.sql.Token;
import dev.snowmelt.sandbox.sql.Tokens;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/** COPY INTO a location in Cloud Storage, as Parquet. */
final class Unload {
  private static final long USUAL_FILE_BYTES = 16L << 20;
  private static final long LARGEST_FILE_BYTES = 5L << 30;

  private record Written(Path file, long rows, long bytes) {}

  private final Context context;
  private final Environment environment;
  private final String location;
  private final Query query;
  private final Options options;

  Unload(Context context) {
    this.context = context;
    this.environment = context.account.environment;
    Tokens in = context.in;
    location = in.at(Token.Kind.STAGE) ? in.next().text() : in.string();
    in.expect("FROM");
    if (in.accept("(")) {
      query = context.parser.query();
      in.expect(")");
    } else {
      query = Selection.everything(new From.Table(in.path(), List.of(), null));
    }
    options =
        Options.read(in)
            .allow(
                "STORAGE_INTEGRATION|FILE_FORMAT\\.(TYPE|COMPRESSION)|HEADER|OVERWRITE|SINGLE|MAX_FILE_SIZE|INCLUDE_QUERY_ID|DETAILED_OUTPUT");
    context.end();
    if (!options.text("FILE_FORMAT.TYPE").orElse("CSV").equalsIgnoreCase("PARQUET")) {
      throw SnowflakeException.unsupported("unloading as anything but Parquet");
    } else if (options.flag("INCLUDE_QUERY_ID")
        && (options.flag("OVERWRITE") || options.flag("SINGLE"))) {
      throw SnowflakeException.compilation(
          1008, "22023", "INCLUDE_QUERY_ID is not supported with OVERWRITE or SINGLE");
    }
  }

  Result run() {
    context.enterWarehouse();
    environment.traffic().count(Counter.UNLOADS);
    Instant start = Instant.now();
    Path folder = environment.buckets().scratchFile();
    try {
      ObjectName target;
      Relation rows;
      synchronized (context.account) {
        target = target();
        rows = Queries.of(context).relation(query, null);
      }
      context.execution.start();
      checkUsable(target);
      Files.createDirectory(folder);
      List<Written> files =
          write(
              new ParquetColumns(context, rows)
                  .select(
                      options.flag("HEADER")
                          ? ParquetColumns.Names.OWN
                          : ParquetColumns.Names.GENERIC),
              folder);
      context.execution.linger(
          environment.traffic().jobTime().minus(Duration.between(start, Instant.now())));
      return publish(files, target);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      FileUtils.deleteQuietly(folder.toFile());
      context.account.compute().unloaded(start, Instant.now());
    }
  }

  static void checkAllowed(String url, String name, Map<String, String> integration) {
    Predicate<String> covers =
        property ->
            Splitter.on(',')
                .omitEmptyStrings()
                .splitToStream(integration.getOrDefault(property, ""))
                .anyMatch(l -> l.equals("*") || url.startsWith(l));
    if (!Boolean.parseBoolean(integration.get("ENABLED"))) {
      throw SnowflakeException.compilation(
          3123, "42501", "Integration '" + name + "' is not enabled.");
    } else if (!covers.test("STORAGE_ALLOWED_LOCATIONS")
        || covers.test("STORAGE_BLOCKED_LOCATIONS")) {
      throw SnowflakeException.compilation(
          3127,
          "42501",
          "Location '%s' is not allowed by integration %s. Please use DESC INTEGRATION to check out allowed and blocked locations."
              .formatted(url, name));
    }
  }

  private ObjectName target() {
    String url = location.startsWith("@") ? stageUrl() : location;
    ObjectName target =
        ObjectName.ofGcsUri(url)
            .orElseThrow(
                () ->
                    SnowflakeException.compilation(
                        1011, "42601", "invalid URL prefix found in: '" + url + "'"));
    if (!location.startsWith("@")) {
      if (context.parameters.flag("PREVENT_UNLOAD_TO_INLINE_URL")) {
        throw new SnowflakeException(
            3001,
            "42501",
            "SQL access control error:\nCannot unload to an inlined external location. Please create a stage first and unload to the stage instead.");
      }
      String integration = options.required("STORAGE_INTEGRATION");
      checkAllowed(url, integration, context.catalog.resource("INTEGRATION", integration));
    }
    return target;
  }

  /** A stage lends its integration: the role needs no privilege on that. */
  private String stageUrl() {
    Matcher parts = Pattern.compile("(?s)@((?:\"[^\"]*\"|[^/\"])*+)/?(.*)").matcher(location);
    if (!parts.matches() || options.text("STORAGE_INTEGRATION").isPresent()) {
      throw SnowflakeException.compilation(
          1420, "22023", "invalid property 'STORAGE_INTEGRATION' for a stage");
    }
    Schema.Stage stage = context.catalog.stage(context.path(parts.group(1)));
    String url = stage.url() + (stage.url().endsWith("/") ? "" : "/") + parts.group(2);
    checkAllowed(
        url,
        stage.integration(),
        context.account.resources.getOrDefault(
            new Account.Resource("INTEGRATION", stage.integration()), Map.of()));
    return url;
  }

  /** With the query id in their names the files cannot collide, and so join whatever is there. */
  private void checkUsable(ObjectName target) {
    if (!environment.buckets().exists(target.bucket())) {
      throw new SnowflakeException(
          91003,
          "22000",
          "Failure using stage area. Cause: [The specified bucket does not exist. (Status Code: 404)]");
    } else if (!options.flag("OVERWRITE")
        && !options.flag("INCLUDE_QUERY_ID")
        && !environment.buckets().list(target.bucket(), target.name()).isEmpty()) {
      throw new SnowflakeException(
          1030,
          "22000",
          "Files already existing at the unload destination: "
              + location
              + ". Use overwrite option to force unloading.");
    }
  }

  /** MAX_FILE_SIZE is only a ceiling: a large result is split whatever it says. */
  private List<Written> write(String select, Path folder) throws IOException {
    long bytes =
        Math.min(
            USUAL_FILE_BYTES,
            options.number("MAX_FILE_SIZE", LARGEST_FILE_BYTES).orElse(USUAL_FILE_BYTES));
    boolean single = options.flag("SINGLE");
    String copy =
        "COPY (%s) TO %s (FORMAT parquet, COMPRESSION %s, RETURN_STATS%s)"
            .formatted(
                select,
                Value.quote((single ? folder.resolve("data") : folder).toString()),
                isCompressed() ? "snappy" : "uncompressed",
                single
                    ? ""
                    : ", FILE_SIZE_BYTES %s, ROW_GROUP_SIZE %s"
                        .formatted(Math.max(1, bytes), Math.max(2048, bytes / 128)));
    var files = new ArrayList<Written>();
    for (List<String> row : context.duck.run(copy)) {
      Path file = Path.of(row.get(0));
      files.add(new Written(file, Long.parseLong(row.get(1)), Files.size(file)));
    }
    return files.stream().filter(file -> file.rows > 0).toList();
  }

  private Result publish(List<Written> files, ObjectName target) {
    String folder = target.name().substring(0, target.name().lastIndexOf('/') + 1);
    String stem = folder.equals(target.name()) ? "data" : target.name().substring(folder.length());
    var listed = new ArrayList<List<@Nullable Object>>();
    for (Written file : files) {
      String name =
          options.flag("SINGLE")
              ? stem
              : "%s%s_0_0_%s%s.parquet"
                  .formatted(
                      stem,
                      options.flag("INCLUDE_QUERY_ID") ? "_" + context.execution.id : "",
                      listed.size(),
                      isCompressed() ? ".snappy" : "");
      environment.buckets().put(target.bucket(), folder + name, file.file);
      environment.traffic().add(Counter.BYTES_UNLOADED, file.bytes);
      listed.add(Result.row(name, file.bytes, file.rows));
    }
    // With no file to list, even a detailed result has the summary's columns.
    if (options.flag("DETAILED_OUTPUT") && !files.isEmpty()) {
      return Result.of(
          Result.Category.UNLOAD, "FILE_NAME, FILE_SIZE#, ROW_COUNT#", listed.stream());
    }
    long bytes = files.stream().mapToLong(Written::bytes).sum();
    return Result.of(
        Result.Category.UNLOAD,
        "rows_unloaded#, input_bytes#, output_bytes#",
        Stream.of(Result.row(files.stream().mapToLong(Written::rows).sum(), bytes, bytes)));
  }

  private boolean isCompressed() {
    return !options
        .matching("FILE_FORMAT.COMPRESSION", "(?i)AUTO|SNAPPY|NONE")
        .orElse("")
        .equalsIgnoreCase("NONE");
  }
}
