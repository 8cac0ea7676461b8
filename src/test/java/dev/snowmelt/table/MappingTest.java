package dev.snowmelt.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.snowmelt.table.SourceType.Kind;
import dev.snowmelt.table.mapping.ColumnRule;
import dev.snowmelt.table.mapping.Naming;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.Overlay.Entry;
import dev.snowmelt.table.mapping.Overlay.Usage;
import dev.snowmelt.table.mapping.TableConfig;
import dev.snowmelt.table.mapping.TypeMapping;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** From a table's columns and rules to its layout. */
class MappingTest {
  private static final SourceType TEXT = new SourceType(Kind.TEXT, "TEXT", 10, 0);
  private static final TableName DESTINATION = new TableName("T");
  private static final TableConfig PLAIN = rules("T", List.of());

  /** BigQuery's rules for names, as its documentation gives them. */
  private static final Pattern LEGAL_COLUMN =
      Pattern.compile(
          "(?i)(?!_TABLE_|_PARTITION)[\\p{L}\\p{N}\\p{M}\\p{Pc}\\p{Pd}&%=+:'<>#| ]{1,300}");

  private static final Pattern LEGAL_TABLE =
      Pattern.compile("[\\p{L}\\p{N}\\p{M}\\p{Pc}\\p{Pd} ]+");

  @Test
  void namesAreLegalDistinctAndStableAsOtherColumnsComeAndGo() {
    var names = new AwkwardNames(1);
    var random = new Random(2);
    for (int history = 0; history < 200; history++) {
      Set<String> live = new LinkedHashSet<>(List.of("ID"));
      Layout before = PLAIN.layout(DESTINATION, columns(live), List.of(), null);
      for (int step = 0; step < 5; step++) {
        live.removeIf(name -> random.nextInt(4) == 0);
        String added = names.next();
        live.add(added);
        live.add(random.nextBoolean() ? added.toUpperCase(Locale.ROOT) : names.next());

        Layout after = PLAIN.layout(DESTINATION, columns(live), List.of(), before);

        assertThat(after.columns())
            .map(column -> column.name().text().toLowerCase(Locale.ROOT))
            .doesNotHaveDuplicates()
            .allMatch(LEGAL_COLUMN.asMatchPredicate());
        for (Column was : before.columns()) {
          after.column(was.source().name()).ifPresent(now -> assertThat(now).isEqualTo(was));
        }
        before = after;
      }
    }
  }

  @Test
  void tablesGetLegalAndDistinctNames() {
    List<String> sources = new ArrayList<>(new AwkwardNames(3).distinct(2000));
    sources.addAll(List.of("𝒜".repeat(254) + ".", "𝒜".repeat(254) + "/"));

    assertThat(sources)
        .map(name -> TableName.of(name, TableId.of(name)).text())
        .doesNotHaveDuplicates()
        .allMatch(LEGAL_TABLE.asMatchPredicate())
        .allMatch(name -> name.getBytes(UTF_8).length <= 1024);
  }

  @ParameterizedTest
  @CsvSource({
    "order lines, order lines",
    "заказы-2025, заказы-2025",
    "a.b, a_b_2e7336dc",
    "T$1, T_1_6fd6ebae",
    "__TABLES__, __TABLES___98fe013f"
  })
  void aTablesNameDependsOnNothingElse(String source, String destination) {
    assertThat(TableName.of(source, TableId.of(source))).hasToString(destination);
  }

  @Test
  void amongTwinsTheOlderKeepsItsNameAndElseTheUpperCaseOne() {
    Layout alone = PLAIN.layout(DESTINATION, columns(List.of("Amt")), List.of(), null);
    List<SourceColumn> twins = columns(List.of("Amt", "AMT"));

    assertThat(PLAIN.layout(DESTINATION, twins, List.of(), alone).renamed())
        .isEqualTo(Map.of("AMT", "AMT_69c7df07"));
    assertThat(PLAIN.layout(DESTINATION, twins, List.of(), null).renamed())
        .isEqualTo(Map.of("Amt", "Amt_0ca90781"));
  }

  @Test
  void everyProblemOfATableComesAtOnce() {
    List<SourceColumn> columns = columns(List.of("ID", "Amt", "amt", "A", "B", "C", "D", "SECRET"));
    TableConfig rules =
        rules(
            "T",
            List.of("secret", "nothing"),
            entry("IDD", null, null, Usage.PRIMARY_KEY),
            entry("AMT", null, null, Usage.DEFAULT),
            entry("A", "id", null, Usage.DEFAULT),
            entry("B", null, TargetType.BYTES, Usage.CLUSTERING),
            entry("b", null, TargetType.BYTES, Usage.CLUSTERING),
            new Entry(
                "D",
                null,
                TargetType.DATE,
                false,
                Set.of(Usage.PARTITIONING),
                Partitioning.Unit.HOUR),
            entry("SECRET", null, null, Usage.PRIMARY_KEY));

    assertThatThrownBy(() -> rules.layout(DESTINATION, columns, List.of(), null))
        .hasMessageContainingAll(
            "exclude_columns names column nothing",
            "IDD, which table T does not have. Did you mean ID?",
            "any of [Amt, amt]",
            "would be named id",
            "cannot become BYTES",
            "no CLUSTERING on the BYTES column B",
            "lists T.B twice",
            "D of T has no hours",
            "key column SECRET of T is in exclude_columns");
  }

  @Test
  void aTextColumnCannotPartitionATable() {
    TableConfig rules = rules("T", List.of(), entry("C", null, null, Usage.PARTITIONING));

    assertThatThrownBy(() -> rules.layout(DESTINATION, columns(List.of("C")), List.of(), null))
        .hasMessageContaining("no PARTITIONING on the STRING column C");
  }

  @Test
  void aRuleMatchesAnAccentHoweverItIsEncoded() {
    List<SourceColumn> columns = columns(List.of("ID", "PR\u00C9NOM"));
    var decomposed = new TableConfig.Columns(List.of(), Set.of(ColumnRule.of("pre\u0301nom")));
    var rules =
        new TableConfig(
            PLAIN.table(),
            PLAIN.defaults(),
            Overlay.NONE,
            decomposed,
            TableConfig.Columns.NONE,
            TableConfig.Columns.NONE);

    assertThat(rules.layout(DESTINATION, columns, List.of(), null).excluded())
        .containsExactly(columns.get(1));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2026-03-01T09:00Z",
        "2026-03-01 09:00:00",
        "2026-03-01 10:00:00.000 +0100",
        "2026-03-01T10:00:00+01",
        "2026-03-01T03:30:00-05:30"
      })
  void aFilterReadsATimeWithAnyFormOfOffset(String written) {
    var at =
        new SourceColumn(
            new Identifier("AT"),
            new SourceType(Kind.TIMESTAMP_TZ, "TIMESTAMP_TZ", 0, 9),
            true,
            false,
            null);
    var where = new Overlay.Where("AT", Condition.Operator.FROM, List.of(written));
    var entry = new Overlay(null, "T", null, null, List.of(), List.of(where), false, false);
    var rules =
        new TableConfig(
            PLAIN.table(),
            PLAIN.defaults(),
            entry,
            TableConfig.Columns.NONE,
            TableConfig.Columns.NONE,
            TableConfig.Columns.NONE);

    assertThat(
            rules
                .layout(DESTINATION, List.of(at), List.of(), null)
                .projection()
                .filter()
                .get(0)
                .values())
        .containsExactly("2026-03-01T09:00:00");
  }

  @Test
  void aWhollyWrongFileGivesAShortMessage() {
    List<String> names = IntStream.range(0, 2000).mapToObj(i -> "C" + i).toList();
    TableConfig rules = rules("T", names.stream().map(name -> "X" + name).toList());

    assertThatThrownBy(() -> rules.layout(DESTINATION, columns(names), List.of(), null))
        .hasMessageEndingWith("And 1950 more.");
  }

  @Test
  void aTablePastTheLimitsOnColumnsIsRefused() {
    List<SourceColumn> many = columns(IntStream.range(0, 2001).mapToObj(i -> "C" + i).toList());
    List<SourceColumn> wordy =
        columns(IntStream.range(0, 200).mapToObj(i -> "名".repeat(200) + i).toList());

    assertThatThrownBy(() -> PLAIN.layout(DESTINATION, many, List.of(), null))
        .hasMessageContaining("2001 columns");
    assertThatThrownBy(() -> PLAIN.layout(DESTINATION, wordy, List.of(), null))
        .hasMessageContaining("100000 bytes");
    assertThat(rules("T", List.of("C0")).layout(DESTINATION, many, List.of(), null).columns())
        .hasSize(2000);
  }

  private static TableConfig rules(String table, List<String> excluded, Entry... entries) {
    return new TableConfig(
        TableId.of(table),
        new TableConfig.Defaults(
            true, null, TypeMapping.DTS, false, Naming.SOURCE, null, null, () -> ""),
        new Overlay(null, table, null, null, List.of(entries), List.of(), false, false),
        new TableConfig.Columns(excluded, Set.of()),
        TableConfig.Columns.NONE,
        TableConfig.Columns.NONE);
  }

  private static Entry entry(
      String column, @Nullable String name, @Nullable TargetType type, Usage usage) {
    return new Entry(column, name, type, false, Set.of(usage), Partitioning.Unit.DAY);
  }

  private static List<SourceColumn> columns(Collection<String> names) {
    return names.stream()
        .map(name -> new SourceColumn(new Identifier(name), TEXT, true, false, null))
        .toList();
  }
}
