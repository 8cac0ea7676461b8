package dev.snowmelt.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.state.Scope;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A layout is written as its mode and its columns, with {@code *} after each of the key. The table
 * has the earlier layout's columns, and those that the case adds.
 */
class SnapshotRulesTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # case                       | earlier layout    | also holds                  | pure  | new layout             | scope             | loss
          only a copy                  | MIRROR a b        |                             | true  | MIRROR a               | REQUESTED         |
          appended rows                | APPEND a          |                             | false | APPEND a               | REQUESTED         | ROWS
          an append                    | APPEND a          | note                        | false | APPEND a               | increment         |
          nothing differs              | APPEND a          | note                        | false | APPEND a               | nothing           |
          purged before it is appended | APPEND a          |                             | true  | APPEND a               | RETENTION_EXPIRED | ROWS
          purged from a mirror         | MIRROR a          |                             | true  | MIRROR a               | RETENTION_EXPIRED |
          a user's column, replaced    | UPSERT a*         | note                        | true  | UPSERT a*              | TABLE_REPLACED    | USERS_COLUMN
          a user's column, in ranges   | UPSERT a*         | note                        | true  | UPSERT a*              | ranges            | USERS_COLUMN
          a user's column, merged      | SOFT_DELETE a*    | note                        | false | SOFT_DELETE a*         | TABLE_REPLACED    |
          the source takes its name    | SOFT_DELETE a*    | note                        | false | SOFT_DELETE a* note    | SCHEMA_CHANGED    | USERS_COLUMN
          a version keeps that value   | HISTORY a*        | note                        | false | HISTORY a* note        | SCHEMA_CHANGED    |
          another key                  | SOFT_DELETE a* b  |                             | false | SOFT_DELETE a b*       | CONFIG_CHANGED    | MATCHED_ROWS
          a key column is dropped      | SOFT_DELETE a* b* |                             | false | SOFT_DELETE a*         | SCHEMA_CHANGED    | MATCHED_ROWS
          the key is gone              | SOFT_DELETE a* b  |                             | false | SOFT_DELETE a b        | TABLE_REPLACED    | MATCHED_ROWS
          a first key                  | SOFT_DELETE a b   |                             | false | SOFT_DELETE a* b       | CONFIG_CHANGED    | MATCHED_ROWS
          still no key                 | SOFT_DELETE a b   |                             | false | SOFT_DELETE a          | SCHEMA_CHANGED    |
          a history under another key  | HISTORY a* b      |                             | false | HISTORY a b*           | CONFIG_CHANGED    |
          marked rows leave the mode   | SOFT_DELETE a*    |                             | false | UPSERT a*              | CONFIG_CHANGED    | ROWS
          versions leave the mode      | HISTORY a*        |                             | false | SOFT_DELETE a*         | CONFIG_CHANGED    | ROWS
          a failed change to a history | APPEND a          | _valid_from _valid_to       | false | HISTORY a*             | CONFIG_CHANGED    | ROWS
          no state, rows replaced      |                   | a                           | false | SOFT_DELETE a*         | FIRST_RUN         | ROWS
          no state, marked rows        |                   | a _deleted                  | false | SOFT_DELETE a*         | FIRST_RUN         | MATCHED_ROWS
          no state, versions           |                   | a _valid_from _valid_to     | false | HISTORY a*             | FIRST_RUN         | MATCHED_ROWS
          no table                     |                   |                             | false | MIRROR a               | FIRST_RUN         |
          """)
  void aSnapshotComesBeforeEachLoss(
      String name,
      @Nullable String earlier,
      @Nullable String alsoHolds,
      boolean pure,
      String layout,
      String scope,
      SnapshotRules.@Nullable Loss loss) {
    var rules =
        new SnapshotRules(layout(layout), scope(scope), true, held(earlier, alsoHolds, pure, null));

    assertThat(rules.loss().orElse(null)).isEqualTo(loss);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # earlier layout | also holds                 | recorded | new layout               | former
          SOFT_DELETE a* b | note                       |          | SOFT_DELETE a*           | b
          SOFT_DELETE a*   | note b                     | b        | SOFT_DELETE a*           | b
          SOFT_DELETE a*   | b                          | b        | SOFT_DELETE a* b         |
                           | a first_name note _deleted |          | SOFT_DELETE a* firstname | first_name
          UPSERT a* b      |                            |          | UPSERT a*                |
          """)
  void onlyColumnsThatTheSourceFilledAreEmptied(
      @Nullable String earlier,
      @Nullable String alsoHolds,
      @Nullable String recorded,
      String layout,
      @Nullable String former) {
    var rules =
        new SnapshotRules(
            layout(layout), scope("REQUESTED"), true, held(earlier, alsoHolds, false, recorded));

    assertThat(rules.formerColumns()).containsExactlyInAnyOrderElementsOf(words(former));
  }

  private static SnapshotRules.Held held(
      @Nullable String earlier, @Nullable String alsoHolds, boolean pure, @Nullable String added) {
    Layout layout = earlier == null ? null : layout(earlier);
    Set<String> columns = new HashSet<>(words(alsoHolds));
    if (layout != null) {
      columns.addAll(layout.foldedNames());
    }
    return new SnapshotRules.Held(
        columns.isEmpty() ? 0 : 1, columns, layout, pure, Set.copyOf(words(added)));
  }

  private static Scope scope(String text) {

    return switch (text) {
      case "increment" -> Scope.changesSince(Instant.EPOCH);
      case "nothing" -> new Scope.NoRange(FullCopyReason.TABLE_REPLACED, null);
      case "ranges" -> new Scope.SomeRanges(FullCopyReason.TABLE_REPLACED, null, null, 1L, 1, 1);
      default -> Scope.everyRow(FullCopyReason.valueOf(text));
    };
  }

  private static Layout layout(String text) {
    List<String> words = words(text);
    WriteMode mode = WriteMode.valueOf(words.get(0));
    List<String> columns = words.subList(1, words.size());
    return new Layout(
        new TableName("T"),
        mode,
        columns.stream()
            .filter(word -> word.endsWith("*"))
            .map(word -> column(word).source().name())
            .toList(),
        new Projection(columns.stream().map(SnapshotRulesTest::column).toList(), List.of()),
        List.of(),
        null,
        mode == WriteMode.SOFT_DELETE ? new ColumnName("_deleted") : null,
        null,
        List.of(),
        List.of(),
        List.of());
  }

  private static Column column(String word) {
    String name = word.replace("*", "");
    var text = new SourceType(SourceType.Kind.TEXT, "TEXT", 10, 0);
    return new Column(
        new SourceColumn(new Identifier(name), text, true, false, null),
        new ColumnName(name),
        TargetType.STRING,
        false,
        null);
  }

  private static List<String> words(@Nullable String text) {
    return text == null ? List.of() : List.of(text.split(" +"));
  }
}
