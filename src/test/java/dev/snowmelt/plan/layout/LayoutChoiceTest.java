package dev.snowmelt.plan.layout;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMap;
import dev.snowmelt.spi.Profile;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.StorageLayout.Choice;
import dev.snowmelt.table.StorageLayout.Chooser;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.range.Ranges;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayoutChoiceTest {
  private static final Instant NOW = Instant.parse("2026-06-01T00:00:00Z");
  private static final long TODAY =
      Ranges.Unit.DAY.position(LocalDateTime.ofInstant(NOW, ZoneOffset.UTC)).longValue();
  private static final long ROWS = 390_000;
  private static final long SAMPLED = 10_000;

  /** What each column of the cases holds. */
  private static final Map<String, Profile.Values> VALUES =
      ImmutableMap.<String, Profile.Values>builder()
          .put("placed", days(730, 0, SAMPLED))
          .put("updated", days(700, 0, SAMPLED))
          .put("opened", days(2000, 900, SAMPLED))
          .put("founded", days(5000, 0, SAMPLED))
          .put("born", days(20_000, 6000, SAMPLED))
          .put("built", days(0, 0, SAMPLED))
          .put("closed", days(730, 0, SAMPLED / 2))
          .put("id", numbers(ROWS, SAMPLED))
          .put("customer_id", numbers(500, 500))
          .put("hash_id", numbers(Long.MAX_VALUE / 100, SAMPLED))
          .put("uuid", new Profile.Values(SAMPLED, SAMPLED, null))
          .put("email", new Profile.Values(SAMPLED, SAMPLED, null))
          .buildOrThrow();

  private static Profile.Values days(long oldest, long newest, long notNull) {
    return new Profile.Values(
        notNull, 1, spread(TODAY - oldest, TODAY - newest, oldest - newest + 1));
  }

  private static Profile.Values numbers(long greatest, long distinct) {
    return new Profile.Values(SAMPLED, distinct, spread(1, greatest, 0));
  }

  private static Profile.Spread spread(long least, long greatest, long days) {
    LongFunction<BigInteger> at =
        percent -> BigInteger.valueOf(least + (greatest - least) * percent / 100);
    return new Profile.Spread(
        at.apply(0), at.apply(5), at.apply(50), at.apply(95), at.apply(100), days);
  }

  /** The result gives the partitioning, the clustering and the merge key. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          id born built placed  |                                  | placed DAY; id; id
          id updated placed     |                                  | placed DAY; id; id
          id opened updated     |                                  | updated DAY; id; id
          id founded            |                                  | founded MONTH; id; id
          id born built closed  |                                  | id 1000; id; id
          customer_id hash_id   |                                  | -; hash_id; hash_id
          uuid born             |                                  | -; uuid; uuid
          email placed          |                                  | placed DAY; -; email
          customer_id placed    |                                  | placed DAY; -; -
          id placed             | small                            | -; -; -
          id placed             | unmeasured                       | -; -; -
          id placed             | view                             | placed DAY; -; -
          id placed             | APPEND                           | -; -; -
          id placed             | SOFT_DELETE                      | placed DAY; -; -
          id placed             | tagged-placed                    | id 1000; id; id
          id placed born        | file-born                        | born YEAR; id; id
          id placed             | wrong-key                        | placed DAY; -; -
          id placed             | ROUTINE unmeasured file-placed   | -; -; -
          id placed             | TAKEOVER                         | -; -; id
          id placed             | REQUESTED_COPY                   | placed DAY; id; id
          id placed opened      | REQUESTED_COPY has-opened        | opened DAY; -; id
          id placed founded     | REQUESTED_COPY has-founded       | placed DAY; id; id
          id placed founded     | REQUESTED_COPY has-founded users | founded DAY; -; id
          id placed             | REQUESTED_COPY has-loaded users  | placed DAY; id; id
          uuid                  | REQUESTED_COPY has-placed        | -; uuid; uuid
          id placed born        | REQUESTED_COPY has-placed file-born | born YEAR; id; id
          """)
  void theLayoutFollowsFromTheProfileAndTheOccasion(
      String columns, @Nullable String situation, String expected) {
    List<String> words = Splitter.on(' ').splitToList(Strings.nullToEmpty(situation));
    Function<String, Optional<String>> after =
        prefix ->
            words.stream()
                .filter(word -> word.startsWith(prefix))
                .map(word -> word.substring(prefix.length()))
                .findFirst();
    List<String> names = Splitter.on(' ').splitToList(columns);
    var layout =
        new Layout(
            new TableName("t"),
            named(WriteMode.MIRROR, words),
            List.of(),
            new Projection(names.stream().map(LayoutChoiceTest::column).toList(), List.of()),
            List.of(),
            after
                .apply("file-")
                .map(name -> new Partitioning.ByTime(new ColumnName(name), Partitioning.Unit.YEAR))
                .orElse(null),
            null,
            null,
            List.of(),
            List.of(),
            List.of());
    var source =
        new SourceTable(
            TableId.of("T"),
            "1",
            words.contains("view") ? SourceTable.Kind.VIEW : SourceTable.Kind.TABLE,
            1,
            true);
    var profile =
        new Profile(
            ROWS,
            SAMPLED,
            words.contains("small") ? 0 : 100,
            names.stream().collect(toMap(Identifier::new, VALUES::get)));
    var measured =
        new Measured(
            new LayoutColumns(source, layout, after.apply("tagged-").map(Set::of).orElse(Set.of())),
            profile,
            NOW);
    var existing =
        new StorageLayout(
            after
                .apply("has-")
                .map(
                    name ->
                        new Choice<Partitioning>(
                            new Partitioning.ByTime(new ColumnName(name), Partitioning.Unit.DAY),
                            words.contains("users") ? Chooser.BIGQUERY : Chooser.SNOWMELT))
                .orElse(null),
            null,
            words.contains("wrong-key") ? new Choice<>(List.of(), Chooser.SNOWMELT) : null);

    StorageLayout chosen =
        new LayoutChoice(layout, Chooser.SNOWFLAKE, words.contains("unmeasured") ? null : measured)
            .choose(named(LayoutChoice.Occasion.NEW_TABLE, words), existing);

    String partitions =
        chosen
            .partitions()
            .map(
                by ->
                    by.column()
                        + " "
                        + (by instanceof Partitioning.ByTime time
                            ? time.unit()
                            : ((Partitioning.ByNumber) by).interval()))
            .orElse("");
    String key = chosen.mergeKey() == null ? "" : Joiner.on(' ').join(chosen.mergeKey().value());
    assertThat(
            Stream.of(partitions, String.join(" ", chosen.clusteringColumns()), key)
                .map(part -> part.isEmpty() ? "-" : part)
                .collect(joining("; ")))
        .isEqualTo(expected);
  }

  private static <E extends Enum<E>> E named(E usual, List<String> words) {
    return EnumSet.allOf(usual.getDeclaringClass()).stream()
        .filter(one -> words.contains(one.name()))
        .findFirst()
        .orElse(usual);
  }

  private static Column column(String name) {
    Profile.Spread spread = VALUES.get(name).spread();
    TargetType type =
        spread == null
            ? TargetType.STRING
            : spread.days() == 0 ? TargetType.INT64 : TargetType.DATE;
    SourceType.Kind kind =
        spread == null
            ? SourceType.Kind.TEXT
            : spread.days() == 0 ? SourceType.Kind.NUMBER : SourceType.Kind.DATE;
    return new Column(
        new SourceColumn(new Identifier(name), new SourceType(kind, "", 18, 0), true, false, null),
        new ColumnName(name),
        type,
        false,
        null);
  }
}
