package dev.snowmelt.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.Naming;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.Overlay.Usage;
import dev.snowmelt.table.mapping.TableConfig;
import dev.snowmelt.table.mapping.TypeMapping;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Transfer files and schema files, as DTS exports them and as people save and mistype them. */
class TransferFilesTest {
  private static final Path SAMPLES = Path.of("src", "test", "resources", "config");
  private static final String SCHEMA = "orders.schema.json";

  private final String exported = Files.readString(SAMPLES.resolve("exported.json"));
  private final String schema = Files.readString(SAMPLES.resolve(SCHEMA));
  private final Map<String, byte[]> files =
      new HashMap<>(Map.of("sales.json", exported.getBytes(UTF_8), SCHEMA, schema.getBytes(UTF_8)));

  TransferFilesTest() throws IOException {}

  @Test
  void theOutputOfBqShowIsReadAsItIs() {
    Transfer transfer = read();

    assertThat(transfer.displayName()).isEqualTo("Ventes d'été");
    assertThat(transfer.origin(TableId.of("T"))).isEqualTo("myorg-my_account/\"MY_DB\".\"Sales\"");
    assertThat(requireNonNull(transfer.account().secret()).reveal()).isEqualTo("hunter2 ");
    assertThat(transfer.stage())
        .isEqualTo(
            new Stage(
                new GcsPath("my-staging", "sales/"), new Identifier("GCS_INT"), List.of(), 256));
    TableConfig.Defaults defaults = transfer.tableConfigs().defaults();
    assertThat(defaults)
        .isEqualTo(
            new TableConfig.Defaults(
                true,
                null,
                TypeMapping.DTS,
                true,
                Naming.SOURCE,
                new ColumnName("_deleted"),
                null,
                defaults.saltDigest()));
    assertThat(transfer.schedule().cadence().expression()).isEqualTo("30 4 * * *");
    assertThat(transfer.topic()).isEqualTo("projects/my-project/topics/transfers");
    assertThat(transfer.toString()).doesNotContain("hunter2");
    var key =
        new Overlay.Entry(
            "O_ORDERKEY",
            "ORDERKEY",
            TargetType.INT64,
            true,
            Set.of(Usage.PRIMARY_KEY, Usage.CLUSTERING),
            Partitioning.Unit.DAY);
    var day =
        new Overlay.Entry(
            "O_ORDERDATE", null, null, false, Set.of(Usage.PARTITIONING), Partitioning.Unit.MONTH);
    assertThat(transfer.tableConfigs().overlays())
        .containsExactly(
            new Overlay(
                null,
                "orders",
                "commandes_passées",
                null,
                List.of(key, day),
                List.of(),
                false,
                false),
            new Overlay(
                null, "lineitem", null, WriteMode.MIRROR, List.of(), List.of(), false, false));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE"})
  void filesAsPeopleSaveThemGiveTheSameTransfer(String encoding) {
    String clean = meaning(read());
    UnaryOperator<String> retyped =
        text ->
            Pattern.compile("\"\\w+\":|\"(INT64|PRIMARY_KEY|MIRROR|PASSWORD|Incremental)\"")
                .matcher(text)
                .replaceAll(
                    word ->
                        word.group(1) == null
                            ? word.group().toUpperCase(Locale.ROOT)
                            : word.group().toLowerCase(Locale.ROOT))
                .replaceAll(": (true|false|[\\d.]+),", ": \" $1\",")
                .replace("true\"", "True\"")
                .replace("\n", "\r\n");

    for (String mark : List.of("", "\uFEFF")) {
      files.put("sales.json", (mark + retyped.apply(exported)).getBytes(Charset.forName(encoding)));
      files.put(SCHEMA, (mark + retyped.apply(schema)).getBytes(Charset.forName(encoding)));
      assertThat(meaning(read())).isEqualTo(clean);
    }
  }

  @Test
  void allProblemsOfBothFilesComeInOneReplyWithTheirPlace() {
    edit(
        file -> {
          file.put("schedule", "often").put("destinationDataset", "x").remove("scheduleOptionsV2");
          file.withObject("params")
              .put("ingestion_mod", "FULL")
              .put("ingestion_mode", "FULL")
              .put("max_file_size_mb", 8)
              .put("type_mapping", "NATIV")
              .put("table_name_patterns", "*")
              .remove("warehouse");
        });
    files.put(
        SCHEMA,
        schema
            .replace("PRIMARY_KEY", "PRIMARY")
            .replace("INT64", "NUMERIC(10, 2)")
            .replace("isRequired", "required")
            .replace("\"PARTITIONING\"", "\"DEFAULT\"")
            .replace("my_db", "other_db")
            .getBytes(UTF_8));

    String columns = "orders.schema.json: databases[0].tables[0].columns";
    assertThat(refusal())
        .hasLineCount(13)
        .contains(
            "sales.json: destinationDataset is unknown. Did you mean destinationDatasetId?",
            "sales.json: schedule must be",
            "sales.json: params.ingestion_mod is unknown. Did you mean ingestion_mode?",
            "params.ingestion_type contradicts ingestion_mode",
            "params.max_file_size_mb must be a whole number from 16 to 5120.",
            "Did you mean NATIVE?",
            "params.table_name_patterns has the pattern *, which is no regular expression",
            "params.warehouse is required.",
            columns + "[0].usageType is PRIMARY, ",
            "Did you mean PRIMARY_KEY?",
            columns + "[0].type is NUMERIC(10, 2), but",
            columns + "[0].required is unknown. Did you mean isRequired?",
            columns + "[1].partitionUnit needs");
  }

  @ParameterizedTest
  @CsvSource({
    "staging_s3_uri, Cloud Storage",
    "aws_access_key_id, Cloud Storage",
    "aws_secret_access_key, Cloud Storage",
    "azure_storage_account, Cloud Storage",
    "staging_azure_container, Cloud Storage",
    "azure_sas_token, Cloud Storage",
    "translation_output_gcs_path, schema file",
    "use_private_network, VPC",
    "service_attachment, VPC",
    "private_network_service, VPC"
  })
  void whatCannotBeHonouredIsRefusedWithTheWayOut(String param, String wayOut) {
    edit(file -> file.withObject("params").put(param, "hunter2"));

    assertThat(refusal())
        .contains("params." + param + " is refused", wayOut)
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "account_identifier, example.com/",
    "account_identifier, a@example.com#",
    "account_identifier, org-account.snowflakecomputing.com",
    "custom_schema_file_path, ../other.json",
    "custom_schema_file_path, a\u2028/../../other.json",
    "custom_schema_file_path, /other.json",
    "custom_schema_file_path, file:///other.json",
    "staging_gcs_uri, gs://bucket/a/../b/",
    "staging_gcs_uri, gs://bucket/a\u2028/../b/",
    "staging_gcs_uri, gs://bucket/*",
    "stage, s/../other",
    "work_dataset, other-project.work",
    "work_dataset, a`b"
  })
  void aValueThatCouldLeadElsewhereIsRefused(String param, String value) {
    edit(file -> file.withObject("params").put(param, value));

    assertThat(refusal()).contains("params." + param + " must be");
  }

  /** Cuts the file, or drops or adds a character, at every place around the secret. */
  @Test
  void noMessageQuotesASecret() {
    int secret = exported.indexOf("hunter2");
    List<String> messages = new ArrayList<>();
    for (int at = secret - 16; at < secret + 12; at++) {
      String head = exported.substring(0, at);
      List<String> damaged = new ArrayList<>(List.of(head, head + exported.substring(at + 1)));
      for (String stray : List.of("\"", "\\", "\n", "[", ":")) {
        damaged.add(head + stray + exported.substring(at));
      }
      for (String text : damaged) {
        files.put("sales.json", text.getBytes(UTF_8));
        try {
          messages.add(read().shownParams().toString());
        } catch (InvalidInputException e) {
          messages.add(e.getMessage());
        }
      }
    }

    assertThat(messages)
        .anyMatch(m -> m.contains("at line 23"))
        .noneMatch(m -> m.contains("unter"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"sales.json", SCHEMA})
  void aFilePastALimitOrOfAnotherKindIsRefusedByName(String name) {
    Map<String, byte[]> faults =
        Map.of(
            "larger than the limit", new byte[SchemaFile.MAX_BYTES + 1],
            "nested deeper", "{\"a\":".repeat(100_000).getBytes(UTF_8),
            "overlong key or number", ("{\"a\":" + "1".repeat(100_000) + "}").getBytes(UTF_8),
            "one JSON object", new byte[0],
            "repeats a key", "{\"a\": 1, \"a\": 2}".getBytes(UTF_8),
            "UTF-8", "{\"été\": 1}".getBytes(Charset.forName("windows-1252")));

    faults.forEach(
        (cause, bytes) -> {
          files.put(name, bytes);
          assertThat(refusal()).startsWith(name).contains(cause);
        });
  }

  @Test
  void aTransferDoesNotPrintTheSaltThatItHasRead(@TempDir Path folder) throws IOException {
    Path salt = Files.writeString(folder.resolve("salt"), "pepper");
    edit(file -> file.withObject("params").put("hash_salt_file", salt.toString()));
    Transfer transfer = read();

    assertThat(transfer.salt().get()).isEqualTo("pepper");

    assertThat(transfer.toString()).doesNotContain("pepper");
  }

  @Test
  void aRequestPastTheLimitIsRefused() {
    assertThatThrownBy(() -> Call.parse(new byte[Call.MAX_BYTES + 1]))
        .hasMessageContaining("limit");
  }

  @Test
  void aSchemaFileForAnotherDatabaseIsRefusedAndItsNameIsIgnored() {
    files.put(SCHEMA, schema.replace("my_db", "my_bd").getBytes(UTF_8));
    assertThat(refusal()).contains("[my_bd]", "MY_DB");

    files.put(SCHEMA, schema.replace("\"originalName\": \"my_db\",", "").getBytes(UTF_8));
    assertThat(read().tableConfigs().overlays()).hasSize(2);
  }

  @Test
  void patternsMatchWholeNamesInAnyCaseAndNamesMatchThemselves() {
    NamePatterns patterns = patterns("orders; line.* ;log$2025;ιδ");

    assertThat(Stream.of("ORDERS", "orders", "LINE\n1", "LOG$2025", "ΙΔ"))
        .map(Identifier::new)
        .allMatch(patterns::match);
    assertThat(Stream.of("ORDERS_OLD", "AIRLINE")).map(Identifier::new).noneMatch(patterns::match);
    String listed =
        IntStream.range(0, 5000)
            .mapToObj(i -> "(t" + i + ")")
            .collect(joining("|", "(", ")(_old)?"));
    assertThat(patterns(listed).match(new Identifier("T4999"))).isTrue();
    assertThat(patterns("").match(new Identifier("ANY"))).isTrue();
  }

  @Test
  @Timeout(10)
  void aCostlyPatternIsRefusedQuickly() {
    var name = new Identifier("A".repeat(255));
    for (String costly :
        List.of(
            "(.*a){20}b",
            IntStream.range(0, 1000).mapToObj(i -> ".*a.*b" + i).collect(joining(";")),
            "((((){999}){999}){999}){999}",
            ".*" + "(b?|c?)".repeat(60) + "d",
            "(?:" + "(".repeat(300) + "a|b" + ")".repeat(300) + ")*c",
            "(".repeat(100_000) + ")".repeat(100_000))) {
      assertThatThrownBy(() -> patterns(costly).match(name))
          .isInstanceOf(InvalidInputException.class)
          .hasMessageContaining("table_name_patterns");
    }
  }

  @Test
  void anExcludedColumnMayHaveDotsInEitherName() {
    edit(
        file ->
            file.withObject("params")
                .put("custom_schema_file_path", "")
                .putArray("exclude_columns")
                .add("a.b.c")
                .add("t.x.y"));
    var dotted = TableId.of("a.b");
    var plain = TableId.of("T");

    List<String> problems = new ArrayList<>();
    Map<TableId, TableConfig> rules =
        read().tableConfigs().resolve(Set.of(dotted, plain), problems);
    assertThat(problems).isEmpty();

    assertThat(rules.get(dotted).excluded().named()).containsExactly("c");
    assertThat(rules.get(plain).excluded().named()).containsExactly("x.y");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"disabled": "true"}                                                                   | false
          {"scheduleOptions": {"disableAutoScheduling": true}}                                   | false
          {"scheduleOptionsV2": {"manualSchedule": {}}}                                          | false
          {"scheduleOptions": {"startTime": "2026-03-02T00:00:00Z"}}                             | false
          {"scheduleOptionsV2": {"timeBasedSchedule": {"endTime": "2026-03-01T10:00:00+01:00"}}} | false
          {"scheduleOptionsV2": {"timeBasedSchedule": {"endTime": "2026-03-01 10:00:00-0030"}}}  | true
          """)
  void scheduleOptionsSayWhetherAScheduledCallRuns(String options, boolean runs) {
    edit(file -> file.setAll((ObjectNode) Json.parse(options)));

    assertThat(read().schedule().covers(Instant.parse("2026-03-01T10:00:00Z"))).isEqualTo(runs);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          database                | ${SF_DB}           | never filled in
          database                | SALES_${ENV}       | never filled in
          role                    | $SF_ROLE           | never filled in
          username                | {{ var.user }}     | never filled in
          staging_gcs_uri         | gs://bucket/${ENV} | never filled in
          account_identifier      | app.snowflake.com  | not a URL
          custom_schema_file_path | schemas\\a.json    | has a backslash
          hash_salt_file          | C:\\keys\\salt     | has a backslash
          exclude_table_patterns  | A,B                | A comma does not separate
          exclude_table_patterns  | SHOP.ORDERS        | write ORDERS
          settle_seconds          | 301                | from 0 to 300
          """)
  void aMistakeIsRefusedWithItsCause(String param, String value, String cause) {
    edit(file -> file.withObject("params").put(param, value));

    assertThat(refusal()).contains("params." + param, cause);
  }

  @ParameterizedTest
  @CsvSource({
    "MYORG.MY_ACCOUNT, myorg-my_account",
    "myorg-myaccount.privatelink, myorg-myaccount.privatelink",
    "xy12345.privatelink, xy12345.privatelink",
    "XY12345.us-east-1, xy12345.us-east-1",
    "xy12345.europe-west4.gcp, xy12345.europe-west4.gcp"
  })
  void anAccountIsReadAsItsHostIsNamed(String written, String identifier) {
    edit(file -> file.withObject("params").put("account_identifier", written));

    assertThat(read().account().identifier()).isEqualTo(identifier);
  }

  @Test
  void anExclusionWinsAndChangesNoTablesDigest() {
    TableId orders = new TableId(new Identifier("SHOP"), new Identifier("ORDERS"));
    Consumer<ObjectNode> wholeDatabase =
        file ->
            file.withObject("params")
                .put("schema_name_patterns", ".*")
                .put("table_name_patterns", "orders.*; orders_old")
                .remove(List.of("schema", "custom_schema_file_path"));
    edit(wholeDatabase);
    Transfer before = read();
    edit(
        wholeDatabase.andThen(
            file ->
                file.withObject("params")
                    .put("exclude_schema_patterns", "pr_.*")
                    .put("exclude_table_patterns", ".*_old")));
    Transfer after = read();

    assertThat(after.includes(orders)).isTrue();
    assertThat(after.includes(new TableId(new Identifier("PR_1"), orders.name()))).isFalse();
    assertThat(after.includes(new TableId(orders.schema(), new Identifier("ORDERS_OLD"))))
        .isFalse();
    assertThat(after.tables().correction("orders_old"))
        .contains("exclude_table_patterns leaves it out.");
    TableConfig config =
        after.tableConfigs().resolve(Set.of(orders), new ArrayList<>()).get(orders);
    assertThat(after.configDigest(requireNonNull(config))).isEqualTo(before.configDigest(config));
  }

  @Test
  void everyDefaultIsAValueOfItsType() {
    for (Param<?> param : Param.values()) {
      if (!param.fallback().isEmpty()) {
        assertThat(param.type().read(Fields.of("key", param.fallback()), "key"))
            .as(param.key())
            .isPresent();
      }
    }
  }

  private NamePatterns patterns(String text) {
    edit(file -> file.withObject("params").put("table_name_patterns", text));
    return read().tables();
  }

  private void edit(Consumer<ObjectNode> change) {
    var file = (ObjectNode) Json.parse(exported);
    change.accept(file);
    files.put("sales.json", file.toString().getBytes(UTF_8));
  }

  private static String meaning(Transfer transfer) {
    return transfer
        .toString()
        .replaceFirst("shownParams=.*", "")
        .replaceAll("(salt|saltDigest)=[^,\\]]*", "");
  }

  private String refusal() {
    return catchThrowableOfType(InvalidInputException.class, this::read).getMessage();
  }

  private Transfer read() {
    ConfigStore store =
        new ConfigStore() {
          @Override
          public List<String> names() {
            return List.copyOf(files.keySet());
          }

          @Override
          public Optional<byte[]> read(String path, int maxBytes) {
            return Optional.ofNullable(files.get(path));
          }
        };
    return new TransferFiles(store).read("sales").orElseThrow();
  }
}
