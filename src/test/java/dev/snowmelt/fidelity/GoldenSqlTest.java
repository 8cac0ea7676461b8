package dev.snowmelt.fidelity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.snowmelt.Scenario;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Keeps each kind of statement that reads or writes rows as a file to read and review. To write
 * them anew: {@code ./mvnw test -Dtest=GoldenSqlTest -Dgolden.update=true}
 */
class GoldenSqlTest extends Scenario {
  private static final Path FOLDER = Path.of("src", "test", "resources", "golden");
  private static final String KEY = column("ID", "'PRIMARY_KEY'");
  private static final String BY_DAY = column("DAY", "'PARTITIONING'");

  GoldenSqlTest() {
    source(
        """
        CREATE TABLE orders(
          id NUMBER(18,0), day DATE, price NUMBER(12,2), ratio FLOAT, "note" VARCHAR,
          placed TIMESTAMP_TZ, extra VARIANT) CHANGE_TRACKING = TRUE""",
        "INSERT INTO orders(id, day) VALUES (1, '2025-01-01')");
  }

  @Test
  void append() {
    configureOrders("APPEND", "");
    keep("full", Wiretap.on(sandbox, this::run));
    keep("append", insert("2"));
  }

  @Test
  void mirrorByContent() {
    configureOrders("MIRROR", "");
    run();
    keep("mirror", insert("2"));
  }

  @Test
  void upsert() {
    configureOrders("UPSERT", entries(KEY));
    keepScript("full-with-key", Wiretap.on(sandbox, this::run));
    keep("upsert", insert("2"));
    keepScript("upsert-null-key", insert("NULL"));
    keep("checksum", Wiretap.on(sandbox, () -> run("action", "verify")));
  }

  @Test
  void history() {
    configureOrders("HISTORY", entries(KEY), "synced_at_column", "_synced_at");
    keepScript("history-full", Wiretap.on(sandbox, this::run));
    keepScript("history", insert("2"));
    keepScript("history-null-key", insert("NULL"));
    keepScript("history-checksum", Wiretap.on(sandbox, () -> run("action", "verify")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          mirror-by-key                 | MIRROR  | 'PRIMARY_KEY' |
          mirror-by-key-partitioned     | MIRROR  | 'PRIMARY_KEY' | 'PARTITIONING'
          mirror-partitioned            | MIRROR  |               | 'PARTITIONING'
          upsert-partition-in-key       | UPSERT  | 'PRIMARY_KEY' | 'PRIMARY_KEY', 'PARTITIONING'
          upsert-partition-outside-key  | UPSERT  | 'PRIMARY_KEY' | 'PARTITIONING'
          history-partition-outside-key | HISTORY | 'PRIMARY_KEY' | 'PARTITIONING'
          soft-delete                   | SOFT_DELETE | 'PRIMARY_KEY' |
          soft-delete-no-key            | SOFT_DELETE |               | 'PARTITIONING'
          """)
  void increments(String name, String mode, String idUsage, String dayUsage) {
    configureOrders(mode, entries(column("ID", idUsage), column("DAY", dayUsage)));
    run();
    keepScript(name, insert("2"));
  }

  @Test
  void aDatetimeColumnPrunesByItsDifferenceFromAConstant() {
    configureOrders(
        "UPSERT",
        entries(
            KEY,
            "{'originalName': 'PLACED', 'type': 'DATETIME', 'usageType': ['PRIMARY_KEY', 'PARTITIONING'], 'partitionUnit': 'MONTH'}"));
    run();
    keepScript("upsert-partitioned-by-datetime", insert("2"));
  }

  @Test
  void integerRangesPruneByAListAndIntervals() {
    destination(
        "CREATE TABLE DS.ORDERS (ID INT64) PARTITION BY RANGE_BUCKET(ID, GENERATE_ARRAY(0, 1000, 10))");
    configureOrders(
        "UPSERT", entries(KEY), "convert_number_to_int64", true, "replace_existing_tables", true);
    run();
    keepScript("upsert-partitioned-by-number", insert("2"));
  }

  @ParameterizedTest
  @CsvSource({"full-split, UPSERT", "history-full-split, HISTORY"})
  void aCopyOfOver4000Partitions(String name, String mode) {
    source(
        "INSERT INTO orders(id, day) SELECT n + 2, DATEADD(day, n, '2000-01-01'::DATE)"
            + " FROM (SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => 4000)))");
    configureOrders(mode, entries(KEY, BY_DAY));
    keepScript(name, Wiretap.on(sandbox, this::run));
  }

  @Test
  void aRebuildThatReplacesSomePartitions() {
    configureOrders("UPSERT", entries(KEY, BY_DAY));
    run();
    source("CREATE OR REPLACE TABLE orders AS SELECT * FROM orders");
    run();
    source(
        "CREATE OR REPLACE TABLE orders AS SELECT * FROM orders",
        "INSERT INTO orders(id, day) VALUES (2, '2025-01-02'), (3, '2025-01-03'), (4, '2025-02-01'), (5, NULL)");

    Wiretap heard = Wiretap.on(sandbox, this::run);

    compare("snowflake-fingerprint", reads(heard).get(0));
    keep("partitions", heard);
  }

  @Test
  void aView() {
    source("CREATE VIEW big_orders AS SELECT id, price FROM orders");
    configure("table_name_patterns", "big_orders");

    List<String> reads = reads(Wiretap.on(sandbox, this::run));

    assertThat(reads).hasSize(4).endsWith(reads.get(1));
    compare("snowflake-view-measure", reads.get(0));
    compare("snowflake-view-fingerprint", reads.get(1));
    compare("snowflake-view", reads.get(2));
  }

  @Test
  void aSampleChoosesTheLayout() {
    source("CREATE VIEW big_orders AS SELECT id, day, placed FROM orders");
    configure(
        "table_name_patterns",
        "big_orders",
        "write_mode",
        "MIRROR",
        "partitioning",
        "AUTO",
        "type_mapping",
        "NATIVE");

    compare("snowflake-profile", reads(Wiretap.on(sandbox, this::run)).get(0));
  }

  @Test
  void twoRenamesChangeThePartitions() {
    configureOrders("MIRROR", "");
    run();
    configureOrders("MIRROR", entries(BY_DAY));

    keepScript("swap", Wiretap.on(sandbox, () -> run("full", true)));
  }

  @Test
  void filtersAndHashes(@TempDir Path dir) throws IOException {
    configureOrders(
        "MIRROR",
        ", 'where': [{'column': 'DAY', 'from': '2025-01-01', 'before': '2026-01-01'}, {'column': 'ID', 'notIn': [7, 8]}]",
        "hash_columns",
        List.of("ORDERS.note", "ORDERS.PRICE"),
        "hash_salt_file",
        Files.writeString(dir.resolve("salt"), "0123456789-example-salt").toString());
    run();
    compare("snowflake-filtered-and-hashed", Iterables.getOnlyElement(reads(insert("2"))));
    Wiretap proof = Wiretap.on(sandbox, () -> run("action", "verify"));
    compare("snowflake-filtered-and-hashed-checksum", Iterables.getOnlyElement(reads(proof)));
  }

  private static String column(String name, String usage) {
    return "{'originalName': '%s', 'usageType': [%s]}".formatted(name, usage == null ? "" : usage);
  }

  private static String entries(String... entries) {
    return ", 'columns': [" + String.join(", ", entries) + "]";
  }

  private void configureOrders(String mode, String settings, Object... params) {
    String file = schemaFile("{'originalName': 'ORDERS'" + settings + "}");
    List<Object> all = new ArrayList<>(List.of(params));
    all.addAll(
        List.of("write_mode", mode, "type_mapping", "NATIVE", "custom_schema_file_path", file));
    configure(all.toArray());
  }

  private Wiretap insert(String key) {
    source("INSERT INTO orders(id, day) VALUES (" + key + ", '2025-01-02')");
    return Wiretap.on(sandbox, this::run);
  }

  private static List<String> reads(Wiretap heard) {
    return heard.snowflake().stream()
        .filter(sql -> Stream.of("COPY INTO", "COUNT(*)").anyMatch(sql::contains))
        .toList();
  }

  /** Keeps the last statement that each warehouse was sent. */
  private void keep(String name, Wiretap heard) {
    compare("snowflake-" + name, Iterables.getLast(reads(heard)));
    keepScript(name, heard);
  }

  private void keepScript(String name, Wiretap heard) {
    compare("bigquery-" + name, Iterables.getLast(heard.bigQuery()));
  }

  /** All that varies between runs is made constant first. */
  private void compare(String name, String sql) {
    String constant =
        sql.replaceAll("snowmelt_[0-9a-f_]{58}", "work_table")
                .replaceAll("[0-9a-f]{32}", "BATCH")
                .replaceAll("_\\d{8}_[0-9a-f]{8}", "_20260301_1a2b3c4d")
                .replaceAll("\\b" + id + "(?!\\d)", "sales")
                .replaceAll("(?i)\"" + id + "\"", "\"PUBLIC\"")
                .replaceAll(
                    "(?<=END\\(TIMESTAMP => TO_TIMESTAMP_TZ\\(')[\\d-]+ [\\d:.]+",
                    "2026-03-01 10:15:00.000")
                .replaceAll(
                    "(?<=AT\\(TIMESTAMP => TO_TIMESTAMP_TZ\\(')[\\d-]+ [\\d:.]+",
                    "2026-03-01 10:00:00.000")
                .replaceAll("(?<=TIMESTAMP ')[\\d-]+ [\\d:.]+", "2026-03-01 10:15:00")
                .strip()
            + "\n";
    Path file = FOLDER.resolve(name + ".sql");
    if (Boolean.getBoolean("golden.update")) {
      try {
        Files.writeString(file, constant);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    assertThat(file).content(UTF_8).isEqualToNormalizingNewlines(constant);
  }
}
