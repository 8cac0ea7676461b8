package dev.snowmelt.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.snowmelt.config.ConfigStore;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.state.KeptRows;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.SourceTable.Kind;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The decision for one table, with no service. */
public class DecisionRulesTest {
  private static final TableId TABLE = TableId.of("T");
  private static final DatasetName DATASET = new DatasetName(null, "sales");
  private static final Instant COPIED_AT = Instant.parse("2026-03-01T10:00:00Z");

  /**
   * A tracked table of the columns ID and V was copied an hour ago by an incremental MIRROR
   * transfer. Each row lists what is different now, and gives the decision under each value of
   * on_schema_change.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          nothing                                 | UNCHANGED           | UNCHANGED
          rows changed                            | INCREMENTAL         | INCREMENTAL
          rows changed, watermark ahead           | UNCHANGED           | UNCHANGED
          never copied, column added              | FIRST_RUN           | FIRST_RUN
          full requested, column added            | REQUESTED           | REQUESTED
          full owed                               | REQUESTED           | REQUESTED
          full owed, column added                 | refused             | REQUESTED
          full owed, column dropped               | refused             | REQUESTED
          forgotten                               | FIRST_RUN           | FIRST_RUN
          forgotten, column added                 | refused             | FIRST_RUN
          forgotten, full requested, column added | FIRST_RUN           | FIRST_RUN
          ingestion FULL, column added            | CONFIGURED          | CONFIGURED
          replaced                                | TABLE_REPLACED      | TABLE_REPLACED
          replaced, column dropped                | TABLE_REPLACED      | TABLE_REPLACED
          replaced, column added                  | refused             | TABLE_REPLACED
          replaced, mode APPEND                   | TABLE_REPLACED      | TABLE_REPLACED
          other schema, column added              | CONFIG_CHANGED      | CONFIG_CHANGED
          other dataset                           | CONFIG_CHANGED      | CONFIG_CHANGED
          mode APPEND                             | CONFIG_CHANGED      | CONFIG_CHANGED
          mode APPEND, column added               | refused             | CONFIG_CHANGED
          destination recreated                   | DESTINATION_CHANGED | DESTINATION_CHANGED
          destination recreated, column added     | refused             | DESTINATION_CHANGED
          repair due                              | DESTINATION_CHANGED | DESTINATION_CHANGED
          repair due, column added                | refused             | DESTINATION_CHANGED
          view                                    | NOT_TRACKABLE       | NOT_TRACKABLE
          view, column added                      | refused             | NOT_TRACKABLE
          tracking off                            | UNCHANGED           | UNCHANGED
          tracking off, rows changed              | CHANGE_TRACKING_OFF | CHANGE_TRACKING_OFF
          tracking off, column added              | refused             | CHANGE_TRACKING_OFF
          column added                            | refused             | INCREMENTAL
          column added, watermark ahead           | refused             | SCHEMA_CHANGED
          column added with a default             | refused             | SCHEMA_CHANGED
          column dropped                          | refused             | SCHEMA_CHANGED
          column longer                           | INCREMENTAL         | INCREMENTAL
          column shorter                          | SCHEMA_CHANGED      | SCHEMA_CHANGED
          two days later                          | UNCHANGED           | UNCHANGED
          two days later, rows changed            | RETENTION_EXPIRED   | RETENTION_EXPIRED
          copied without Time Travel, rows changed | CHANGE_HISTORY_GAP | CHANGE_HISTORY_GAP
          """)
  void eachSituationHasItsDecision(String situation, String underFail, String underEvolve) {
    assertThat(decide(situation, "FAIL")).isEqualTo(underFail);
    assertThat(decide(situation, "EVOLVE")).isEqualTo(underEvolve);
  }

  private static String decide(String situation, String policy) {
    Set<String> unused = new HashSet<>(Splitter.on(", ").splitToList(situation));
    Predicate<String> is = unused::remove;
    Transfer transfer =
        transfer(
            policy,
            is.test("ingestion FULL") ? "FULL" : "INCREMENTAL",
            is.test("mode APPEND") ? "APPEND" : "MIRROR");
    List<SourceColumn> columns = columns(is);
    boolean requested = is.test("full requested");
    var rules =
        new DecisionRules(
            transfer,
            state(is),
            requested || is.test("full owed")
                ? FullCopyReason.REQUESTED
                : is.test("repair due") ? FullCopyReason.DESTINATION_CHANGED : null,
            requested,
            layout(transfer, columns),
            columns,
            now(is),
            is.test("other dataset") ? new DatasetName(null, "other") : DATASET,
            !is.test("destination recreated"));
    assertThat(unused).as("misspelt parts of the situation").isSubsetOf("nothing");

    Decision decision = rules.decide();
    if (decision instanceof Decision.Work work) {
      return Objects.toString(work.scope().reason(), "INCREMENTAL");
    }
    decision.failure().ifPresent(e -> assertThat(e.code()).isEqualTo(ErrorCode.SCHEMA_CHANGED));
    return decision instanceof Decision.Unchanged ? "UNCHANGED" : "refused";
  }

  private static List<SourceColumn> columns(Predicate<String> is) {
    List<SourceColumn> columns = new ArrayList<>(List.of(text("ID", 10, false)));
    if (!is.test("column dropped")) {
      columns.add(
          text("V", is.test("column longer") ? 20 : is.test("column shorter") ? 5 : 10, false));
    }
    boolean filled = is.test("column added with a default");
    if (filled || is.test("column added")) {
      columns.add(text("W", 10, filled));
    }
    return columns;
  }

  private static SourceColumn text(String name, int length, boolean filled) {
    var type = new SourceType(SourceType.Kind.TEXT, "TEXT", length, 0);
    return new SourceColumn(new Identifier(name), type, true, filled, null);
  }

  private static Watermark now(Predicate<String> is) {
    boolean view = is.test("view");
    int hours = is.test("two days later") ? 48 : is.test("watermark ahead") ? -1 : 1;
    return new Watermark(
        is.test("other schema") ? "other" : "origin",
        new SourceTable(
            TABLE,
            is.test("replaced") ? "v2" : "v1",
            view ? Kind.VIEW : Kind.TABLE,
            1,
            !is.test("tracking off")),
        COPIED_AT.plus(Duration.ofHours(hours)),
        view ? null : is.test("rows changed") ? "token2" : "token1",
        2L);
  }

  public static TableState state(Predicate<String> is) {
    TableState state = TableState.blank(TABLE);
    var source =
        new SourceTable(
            TABLE, "v1", Kind.TABLE, is.test("copied without Time Travel") ? 0 : 1, true);
    var synced =
        new SyncedTable(
            new Watermark("origin", source, COPIED_AT, "token1", 2L),
            COPIED_AT,
            DATASET,
            layout(transfer("FAIL", "INCREMENTAL", "MIRROR"), columns(change -> false)),
            null,
            1,
            new SyncedTable.Contents(true, 2L, null, null, null),
            new SyncedTable.LastBatch(
                FullCopyReason.FIRST_RUN, null, COPIED_AT, null, 0, 0, 0, null),
            KeptRows.NONE,
            Set.of());
    if (is.test("forgotten")) {
      return state.withForgotten(state.withSynced(synced).lastCopy().orElseThrow());
    }
    return is.test("never copied") ? state : state.withSynced(synced);
  }

  private static Layout layout(Transfer transfer, List<SourceColumn> columns) {
    return new TableConfig(
            TABLE,
            transfer.tableConfigs().defaults(),
            Overlay.NONE,
            TableConfig.Columns.NONE,
            TableConfig.Columns.NONE,
            TableConfig.Columns.NONE)
        .layout(new TableName("T"), columns, List.of(), null);
  }

  private static Transfer transfer(String policy, String ingestion, String writeMode) {
    String file =
        """
        {"destinationDatasetId": "sales", "params": {
          "account_identifier": "org-account", "auth_mechanism": "WORKLOAD_IDENTITY",
          "warehouse": "W", "database": "D", "schema": "S",
          "storage_integration_object_name": "I", "staging_gcs_uri": "gs://staging/",
          "on_schema_change": "%s", "ingestion_mode": "%s", "write_mode": "%s"}}
        """
            .formatted(policy, ingestion, writeMode);
    ConfigStore store =
        new ConfigStore() {
          @Override
          public List<String> names() {
            return List.of("sales.json");
          }

          @Override
          public Optional<byte[]> read(String path, int maxBytes) {
            return Optional.of(file.getBytes(UTF_8));
          }
        };
    return new TransferFiles(store).read("sales").orElseThrow();
  }
}
