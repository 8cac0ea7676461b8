package dev.snowmelt.plan.protection;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.ColumnRule;
import dev.snowmelt.table.mapping.Naming;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import dev.snowmelt.table.mapping.TypeMapping;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What stops a table, with no service. A column is text unless a kind follows its name. */
class ProtectionRulesTest {
  private static final Splitter WORDS = Splitter.on(' ').omitEmptyStrings();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          TAX_ID     | taxId TAXID _TAX_ID               | TAX_IDS MY_TAX_ID
          *EMAIL*    | EMAIL E_MAIL_2 workEmail          | MAIL
          *EMAIL     | EMAIL WORK_EMAIL                  | EMAIL_VERIFIED
          *_ID       | USER_ID userId                    | PAID ID
          A*B*A      | ABA A_X_B_Y_A                     | AB A BA
          _LOADED_AT | _LOADED_AT _loadedAt              | LOADED_AT
          _*         | _LOADED_AT                        | LOADED_AT
          *          | A _B                              |
          """)
  void aRuleCoversTheseNamesAndNotThose(String rule, String covered, @Nullable String others) {
    ColumnRule parsed = ColumnRule.of(rule);

    assertThat(words(covered)).allMatch(name -> parsed.covers(new Identifier(name)));
    assertThat(words(others)).noneMatch(name -> parsed.covers(new Identifier(name)));
  }

  /** A rule that begins with {@code O.} is for another table; any other is for every table. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          EMAIL      | EMAIL CUSTOMER_EMAIL emailAddress EMAIL2 | CUSTOMER_EMAIL emailAddress EMAIL2
          EMAIL      | EMAIL ALL_EMAILS:VARIANT                 | ALL_EMAILS
          EMAIL      | EMAIL EMAIL_OK:BOOLEAN EMAIL_ID:NUMBER   |
          EMAIL      | EMAIL VOICEMAIL EMAILED_BY               |
          PAY        | PAY:NUMBER MEAN_PAY:FLOAT PAY_DAY:DATE   | MEAN_PAY
          TAX_ID     | TAX_ID MY_TAXID TAX_PAYER_ID TAX ID      | MY_TAXID TAX_PAYER_ID
          *EMAIL     | WORK_EMAIL EMAIL_TEXT                    | EMAIL_TEXT
          EMIAL      | EMAIL NAME                               | EMAIL
          EMIAL      | EMAIL EMIAL                              |
          *EMIAL*    | WORK_EMAIL NAME                          | WORK_EMAIL
          _LOADED_AT | LOADED_AT LAST_LOADED_AT                 |
          O.SSN      | ssn MY_SSN                               | ssn
          O.*SSN     | ID MY_SSN                                | MY_SSN
          O._SSN     | SSN _SSN                                 | _SSN
          """)
  void theseNamesStopATable(String rule, String columns, @Nullable String stopped) {
    assertThat(suspects(rule, null, columns, false)).isEqualTo(words(stopped));
  }

  /** The rule is {@code *.*SSN}. Each row holds whether that excludes or hashes. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          altered | A SSN           | A SSN B             |
          altered | A SSN           | B SSN               |
          altered | A B SSN         | B SSN               |
          altered | N:NUMBER SSN    | N:NUMBER            |
          altered | N:NUMBER SSN    | N:NUMBER D:DATE     |
          altered | A SSN N:NUMBER  | A N:NUMBER          | A
          altered | A SSN           | A B                 | A B
          altered | A SSN           | A B SSN             | A B
          altered | A SSN N:NUMBER  | A N:NUMBER SSN      | A
          altered | N:NUMBER SSN    | B SSN               | B
          altered | A B SSN         | B C SSN             | B C
          altered | A SSN           | A MY_SSN            |
          altered | A SSN           | A MY_SSN B          | B
          altered | A SSN N:NUMBER  | A N:NUMBER MY_SSN   | A
          altered | A SSN OLD_SSN   | A MY_SSN            | A
          rebuilt | A SSN           | SSN B A             |
          rebuilt | A SSN           | MY_SSN A            |
          rebuilt | A SSN N:NUMBER  | N:NUMBER A M:NUMBER | A M
          """)
  void theseMayBeAProtectedColumnThatVanished(
      String how, String before, String now, @Nullable String stopped) {
    for (String rule : List.of("*SSN", "#*SSN")) {
      assertThat(suspects(rule, layout(config(rule), before), now, how.equals("rebuilt")))
          .as(rule)
          .isEqualTo(words(stopped));
    }
  }

  @Test
  void aColumnThatARuleWithAnUnderscoreUsedToCoverStops() {
    Layout stored = layout(config("LOADED_AT"), "ID LOADED_AT:DATE");

    assertThat(suspects("_LOADED_AT", stored, "ID LOADED_AT:DATE", false))
        .containsExactly("LOADED_AT");
  }

  /** SHOP.T has a filter, and the view MART.V reads {@code V}, which has this definition. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          SELECT id FROM t                        | true
          select id from db.shop.t                | true
          SELECT id FROM"SHOP"."T"                | true
          SELECT '"' FROM IDENTIFIER('shop.t')    | true
          ``                                      | true
          SELECT id FROM crm.t                    | false
          SELECT t_id FROM tt                     | false
          """)
  void aViewThatNamesAFilteredTableStopsWithItsReaders(String definition, boolean stops) {
    var view = new TableId(new Identifier("SHOP"), new Identifier("V"));
    var reader = new TableId(new Identifier("MART"), new Identifier("V"));
    var filtered = new TableId(new Identifier("SHOP"), new Identifier("T"));
    var definitions = Map.of(view, definition, reader, "SELECT * FROM shop.v");

    assertThat(FilteredViews.find(List.of(filtered), definitions).keySet())
        .isEqualTo(stops ? definitions.keySet() : Set.of());
    assertThat(FilteredViews.find(List.of(), definitions)).isEmpty();
  }

  private static List<String> suspects(
      String rule, @Nullable Layout before, String columns, boolean rebuilt) {
    TableConfig config = config(rule);
    Layout layout = layout(config, columns);
    var names =
        new SuspectNames(
            rule.startsWith("O.") ? Map.of(ColumnRule.of(rule.substring(2)), rule) : Map.of(),
            List.copyOf(Sets.union(config.excluded().everywhere(), config.hashed().everywhere())),
            covering ->
                layout.allSources().stream()
                    .filter(column -> covering.covers(column.name()))
                    .map(column -> column.type().kind())
                    .collect(toSet()));
    return new ProtectionRules(config, layout, before, rebuilt, Map.of(), names::why)
        .suspects().keySet().stream().map(Identifier::text).toList();
  }

  /** A rule that begins with {@code #} hashes. */
  private static TableConfig config(String rule) {
    var none = TableConfig.Columns.NONE;
    var columns = new TableConfig.Columns(List.of(), Set.of(ColumnRule.of(rule.replace("#", ""))));
    return new TableConfig(
        TableId.of("T"),
        new TableConfig.Defaults(
            true,
            WriteMode.MIRROR,
            TypeMapping.NATIVE,
            false,
            Naming.SOURCE,
            null,
            null,
            () -> "s"),
        Overlay.NONE,
        rule.startsWith("#") || rule.startsWith("O.") ? none : columns,
        rule.startsWith("#") ? columns : none,
        none);
  }

  private static Layout layout(TableConfig config, String columns) {
    return config.layout(
        new TableName("T"),
        words(columns).stream().map(ProtectionRulesTest::column).toList(),
        List.of(),
        null);
  }

  private static SourceColumn column(String written) {
    List<String> parts = Splitter.on(':').splitToList(written + ":TEXT");
    var type = new SourceType(SourceType.Kind.valueOf(parts.get(1)), parts.get(1), 9, 0);
    return new SourceColumn(new Identifier(parts.get(0)), type, true, false, null);
  }

  private static List<String> words(@Nullable String text) {
    return WORDS.splitToList(Objects.toString(text, ""));
  }
}
