package dev.snowmelt.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.mapping.Overlay;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The largest inputs that are taken, and a quick refusal of larger ones. */
@Timeout(60)
class InputLimitsTest {
  private final List<String> problems = new ArrayList<>();

  @Test
  void aSchemaFileOfTheLargestSizeIsRead() {
    String table =
        names("{\"originalName\":\"C%d\",\"type\":\"INT64\"}", 1000).stream()
            .collect(joining(",", "{\"name\":\"T\",\"columns\":[", "]}"));
    int tables = SchemaFile.MAX_BYTES / (table.length() + 2);

    assertThat(schemaFile(table, tables)).hasSize(tables);
    assertThat(problems).isEmpty();
  }

  @Test
  void aSchemaFileOfEmptyEntriesIsRefusedWhileItIsParsed() {
    assertThatThrownBy(() -> schemaFile("{}", 5_500_000))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("more than 3000000");
  }

  @Test
  void readingStopsAtAThousandProblems() {
    assertThatThrownBy(() -> schemaFile("{}", 1_400_000))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("tables[0].originalName is required");
    assertThat(problems).hasSize(1000);
  }

  @Test
  void anObjectWithVeryManyKeysIsRefused() {
    String table = "{" + String.join(",", names("\"k%d\":0", 1001)) + "}";
    assertThatThrownBy(() -> schemaFile(table, 1)).hasMessageContaining("more than 1000 keys");
  }

  @Test
  void aCallNamesALimitedNumberOfTablesOfALimitedSize() {
    assertThat(call(names("TABLE_%d", 10_000)).tables()).hasSize(10_000);
    assertThat(call(List.of("😀".repeat(255))).tables()).hasSize(1);
    for (List<String> tables :
        List.of(
            names("T%d", 10_001), names("é".repeat(100) + "%d", 1000), List.of("T".repeat(516)))) {
      assertThatThrownBy(() -> call(tables))
          .isInstanceOf(InvalidInputException.class)
          .hasMessageContaining("tables");
    }
  }

  @Test
  void everyTableOfALargeSchemaCanBeListedByName() {
    NamePatterns patterns = patterns(String.join(";", names("sales$%d", 10_000)));
    List<Identifier> tables = names("SALES$%d", 9999).stream().map(Identifier::new).toList();

    assertThat(tables).allMatch(patterns::match);
    assertThat(patterns.unused(tables)).containsExactly("sales$9999");
    assertThat(problems).isEmpty();
  }

  @Test
  void tooManyPatternsAndTooLongAPatternAreRefused() {
    patterns(String.join(";", names("t%d", 10_001)));
    patterns("t|".repeat(50_001));
    assertThat(problems).hasSize(2).allMatch(problem -> problem.contains("may hold 10000"));
  }

  @Test
  void lookAheadAndLookBehindExcludeTables() {
    assertThat(matched("(?!TMP_).*(?<!_OLD)", "T", "tmp_t", "T_OLD")).containsExactly("T");
  }

  @Test
  void aScratchTableOfDbtMatchesOnlyItsOwnName() {
    assertThat(matched(".*;u__dbt_tmp", "T__DBT_TMP", "t__dbt_backup", "U__DBT_TMP", "T__DBT_TMP2"))
        .containsExactly("U__DBT_TMP", "T__DBT_TMP2");
  }

  private List<String> matched(String text, String... tables) {
    NamePatterns patterns = patterns(text);
    return List.of(tables).stream().filter(t -> patterns.match(new Identifier(t))).toList();
  }

  private NamePatterns patterns(String text) {
    var params = Json.object().put("table_name_patterns", text);
    for (Param<?> param : Param.values()) {
      if (param.use() == Param.Use.REQUIRED) {
        params.put(param.key(), "given");
      }
    }
    return NamePatterns.read(new Params(parse(params.toString())), Param.TABLE_NAME_PATTERNS);
  }

  private List<Overlay> schemaFile(String table, int copies) {
    String tables = (table + ",").repeat(copies - 1) + table;
    return SchemaFile.read(
        parse("{\"databases\":[{\"tables\":[" + tables + "]}]}"), new Identifier("DB"));
  }

  private Fields parse(String json) {
    return Fields.parse("file", json.getBytes(UTF_8), SchemaFile.MAX_BYTES, problems);
  }

  private static Call call(List<String> tables) {
    var body = Json.object().put("transfer", "sales");
    tables.forEach(body.putArray("tables")::add);
    return Call.parse(body.toString().getBytes(UTF_8));
  }

  private static List<String> names(String format, int count) {
    return IntStream.range(0, count).mapToObj(format::formatted).toList();
  }
}
