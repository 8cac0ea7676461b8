package dev.snowmelt.table.mapping;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Sets;
import com.google.errorprone.annotations.FormatMethod;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Condition;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.Spelling;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One application of a table's configuration to its columns. */
final class LayoutBuilder {
  /** Beyond these, a batch outgrows BigQuery's 1 MB of SQL. */
  private static final int MAX_COLUMNS = 2000;

  private static final int MAX_NAME_BYTES = 100_000;

  private final TableConfig config;
  private final TableId table;
  private final @Nullable Layout previous;
  private final Map<Identifier, SourceColumn> live = new LinkedHashMap<>();
  private final Set<Identifier> known = new HashSet<>();
  private final Set<Identifier> retired = new TreeSet<>();
  private final List<String> problems = new ArrayList<>();
  private final Map<Identifier, Overlay.Entry> entries = new LinkedHashMap<>();
  private final Set<Identifier> excluded;
  private final Set<Identifier> hashed;
  private UnmappableException.Fault fault = UnmappableException.Fault.CONFIGURATION;

  LayoutBuilder(TableConfig config, List<SourceColumn> columns, @Nullable Layout previous) {
    this.config = config;
    this.table = config.table();
    this.previous = previous;
    columns.forEach(column -> live.put(column.name(), column));
    if (previous != null) {
      known.addAll(previous.sourceNames());
      known.addAll(previous.retired());
    }
    excluded = resolveAll(config.excluded(), "exclude_columns");
    hashed = resolveAll(config.hashed(), "hash_columns");
    for (Overlay.Entry entry : config.overlay().columns()) {
      Optional<Identifier> column = resolve(entry.originalName(), "The schema file");
      if (column.isPresent() && entries.put(column.get(), entry) != null) {
        problem("The schema file lists %s.%s twice: remove one entry.", table, column.get());
      }
    }
  }

  Layout build(TableName destination, List<Identifier> declaredKey) {
    Map<Identifier, Column> columns = columns();
    List<Identifier> key = key(declaredKey);
    List<Condition> filter = filter();
    var layout =
        new Layout(
            destination,
            config.writeMode(),
            config.writeMode().keyUse() == WriteMode.KeyUse.NONE ? List.of() : key,
            new Projection(List.copyOf(columns.values()), filter),
            clustering(columns),
            partitioning(columns),
            config.writeMode() == WriteMode.SOFT_DELETE ? config.defaults().deleted() : null,
            config.defaults().syncedAt(),
            live.values().stream().filter(column -> excluded.contains(column.name())).toList(),
            excludedAt(),
            List.copyOf(retired));
    requireDistinctNames(layout);
    if (!problems.isEmpty()) {
      throw new UnmappableException(fault, problems);
    }
    return layout;
  }

  private Set<Identifier> resolveAll(TableConfig.Columns columns, String setting) {
    Set<Identifier> found = new HashSet<>();
    for (String written : columns.named()) {
      if (ColumnRule.hasWildcard(written)) {
        found.addAll(expand(written, setting));
      } else {
        resolve(written, setting).ifPresent(found::add);
      }
    }
    live.keySet().stream().filter(columns::coversEverywhere).forEach(found::add);
    return found;
  }

  /** The columns that an entry with a star covers. With none, now or earlier, it is a typo. */
  private Set<Identifier> expand(String written, String setting) {
    Set<Identifier> covered =
        Sets.filter(
            Sets.union(live.keySet(), known).immutableCopy(), ColumnRule.of(written)::covers);
    if (covered.isEmpty()) {
      problem("%s has %s.%s, which matches no column of that table.", setting, table, written);
    }
    retired.addAll(Sets.difference(covered, live.keySet()));
    return covered;
  }

  /** The column that the user means. It may be one that was copied and has since been dropped. */
  private Optional<Identifier> resolve(String written, String setting) {
    List<Identifier> found = Identifier.matching(written, live.keySet());
    var exact = new Identifier(written);
    // The entry of a dropped column must not apply to another that differs from it only in case.
    boolean dropped = known.contains(exact) && !live.containsKey(exact) && known.containsAll(found);
    if (found.size() == 1 && !dropped) {
      return Optional.of(found.get(0));
    }
    List<Identifier> gone = Identifier.matching(written, known);
    if (gone.size() == 1 && !live.containsKey(gone.get(0))) {
      retired.add(gone.get(0));
      return Optional.of(gone.get(0));
    }
    if (found.isEmpty()) {
      String hint =
          problems.size() < UnmappableException.MAX_LISTED
              ? Spelling.hint(written, live.keySet())
              : "";
      problem("%s names column %s, which table %s does not have.%s", setting, written, table, hint);
    } else {
      problem(
          "%s names column %s of table %s, which could be any of %s: spell it exactly.",
          setting, written, table, found);
    }
    return Optional.empty();
  }

  private Map<Identifier, Column> columns() {
    List<Identifier> kept =
        live.keySet().stream().filter(name -> !excluded.contains(name)).toList();
    if (kept.isEmpty() || kept.size() > MAX_COLUMNS) {
      problem(
          "%s has %s columns to copy, and needs between 1 and %s: adjust exclude_columns.",
          table, kept.size(), MAX_COLUMNS);
      throw new UnmappableException(fault, problems);
    }
    Map<Identifier, ColumnName> names =
        new ColumnNamer(config.defaults().naming(), entries, previous).names(kept);
    if (Math.max(bytes(names.keySet()), bytes(names.values())) > MAX_NAME_BYTES) {
      problem(
          "The column names of %s take over %s bytes together: add some to exclude_columns.",
          table, MAX_NAME_BYTES);
    }
    Map<Identifier, Column> columns = new LinkedHashMap<>();
    for (Identifier source : kept) {
      columns.put(
          source, column(requireNonNull(live.get(source)), requireNonNull(names.get(source))));
    }
    return columns;
  }

  private static int bytes(Collection<?> names) {
    return names.stream().mapToInt(name -> name.toString().getBytes(UTF_8).length).sum();
  }

  private Column column(SourceColumn source, ColumnName name) {
    Optional<Overlay.Entry> entry = Optional.ofNullable(entries.get(source.name()));
    boolean required = entry.map(Overlay.Entry::required).orElse(false);
    SourceType from = source.type();
    boolean integer = from.kind() == SourceType.Kind.NUMBER && from.scale() == 0;
    TargetType usual =
        integer && config.defaults().integersAsInt64()
            ? TargetType.INT64
            : config.defaults().typeMapping().typeOf(from);
    TargetType type = entry.map(Overlay.Entry::type).orElse(usual);
    if (from.kind() == SourceType.Kind.UNKNOWN) {
      fault = UnmappableException.Fault.UNSUPPORTED_TYPE;
      problem(
          "Column %s has the type %s, which Snowmelt cannot carry: add \"%s.%s\" to exclude_columns.",
          source.name(), from, table, source.name());
    } else if (hashed.contains(source.name())) {
      if (entry
          .map(Overlay.Entry::type)
          .filter(chosen -> chosen != TargetType.STRING)
          .isPresent()) {
        problem(
            "Column %s of %s is in hash_columns, so it is STRING: remove its type from the schema file.",
            source.name(), table);
      }
      return new Column(
          source, name, TargetType.STRING, required, config.defaults().saltDigest().get());
    } else if (!from.targets().contains(type)) {
      problem(
          "Column %s of %s is %s and cannot become %s: set its type in the schema file to one of %s.",
          source.name(), table, from, type, from.targets());
    }
    return new Column(source, name, type, required, null);
  }

  private void requireDistinctNames(Layout layout) {
    Set<String> taken = new HashSet<>();
    for (Column column : Iterables.concat(layout.addedColumns(), layout.columns())) {
      if (!taken.add(ColumnName.fold(column.name().text()))) {
        problem(
            "Two columns of %s would be named %s in BigQuery, counting synced_at_column, deleted_column and those of HISTORY: give %s another name in the schema file.",
            table, column.name(), column.source().name());
      }
    }
  }

  /** In the table's order, so that reordering the schema file changes no key. */
  private List<Identifier> key(List<Identifier> declaredKey) {
    List<Identifier> key =
        config.usesDeclaredKey() ? declaredKey : marked(Overlay.Usage.PRIMARY_KEY);
    List<Identifier> lacking =
        key.stream().filter(name -> excluded.contains(name) || !live.containsKey(name)).toList();
    if (config.writeMode().keyUse().unique()) {
      if (key.isEmpty()
          && problems.isEmpty()
          && config.writeMode().keyUse() == WriteMode.KeyUse.REQUIRED) {
        fault = UnmappableException.Fault.NO_KEY;
        problem(
            "%s needs a key, and %s declares no primary key in Snowflake. Declare one, mark PRIMARY_KEY columns in the schema file, or use the write mode MIRROR.",
            config.writeMode(), table);
      }
      for (Identifier name : lacking) {
        problem(
            "The key column %s of %s is %s: choose another key, or use the write mode MIRROR.%s",
            name, table, live.containsKey(name) ? "in exclude_columns" : "gone", keepingName(name));
      }
    }
    return lacking.isEmpty() ? live.keySet().stream().filter(key::contains).toList() : List.of();
  }

  private String keepingName(Identifier key) {
    return Optional.ofNullable(previous)
        .filter(earlier -> !live.containsKey(key))
        .flatMap(earlier -> earlier.column(key))
        .map(
            was ->
                " If it was renamed, change its originalName in the schema file, and give it the \"name\": \"%s\"."
                    .formatted(was.name()))
        .orElse("");
  }

  /** A filter's column may be excluded, but must exist: without it every row would be copied. */
  private List<Condition> filter() {
    List<Condition> filter = new ArrayList<>();
    int earlierProblems = problems.size();
    for (Overlay.Where where : config.overlay().where()) {
      Optional<Identifier> name = resolve(where.column(), "The schema file's where");
      Consumer<String> wrong = text -> problem("The schema file's where for %s %s", table, text);
      name.map(live::get)
          .ifPresent(column -> filter.add(FilterValues.condition(where, column, wrong)));
      name.filter(retired::contains)
          .ifPresent(
              gone -> wrong.accept("names " + gone + ", which was dropped: change the filter."));
    }
    if (problems.size() == earlierProblems) {
      Multimaps.asMap(Multimaps.index(filter, Condition::column))
          .forEach(
              (column, conditions) -> {
                if (FilterConflict.in(conditions)) {
                  problem(
                      "The schema file's where for %s would copy no row, since no value of %s meets all its conditions. Put from earlier than before, and alternatives into one in list.",
                      table, column);
                }
              });
    }
    return filter;
  }

  private List<Integer> excludedAt() {
    List<Identifier> names = List.copyOf(live.keySet());
    return IntStream.range(0, names.size())
        .filter(i -> excluded.contains(names.get(i)))
        .boxed()
        .toList();
  }

  private List<ColumnName> clustering(Map<Identifier, Column> columns) {
    return used(Overlay.Usage.CLUSTERING, columns, TargetType::clusters).stream()
        .map(Column::name)
        .toList();
  }

  private Partitioning.@Nullable ByTime partitioning(Map<Identifier, Column> columns) {
    List<Column> marked = used(Overlay.Usage.PARTITIONING, columns, TargetType::partitions);
    if (marked.isEmpty()) {
      return null;
    }
    Column column = marked.get(0);
    Partitioning.Unit unit = requireNonNull(entries.get(column.source().name())).partitionUnit();
    if (column.type() == TargetType.DATE && unit == Partitioning.Unit.HOUR) {
      problem(
          "The DATE column %s of %s has no hours: set its partitionUnit to DAY, MONTH or YEAR.",
          column.source().name(), table);
    }
    return new Partitioning.ByTime(column.name(), unit);
  }

  private List<Identifier> marked(Overlay.Usage usage) {
    return List.copyOf(Maps.filterValues(entries, entry -> entry.usage().contains(usage)).keySet());
  }

  private List<Column> used(
      Overlay.Usage usage, Map<Identifier, Column> columns, Predicate<TargetType> allowed) {
    List<Column> used =
        marked(usage).stream().filter(columns::containsKey).map(columns::get).toList();
    for (Column column : used) {
      if (!allowed.test(column.type())) {
        problem(
            "BigQuery allows no %s on the %s column %s of %s: remove that usageType or change the type.",
            usage, column.type(), column.source().name(), table);
      }
    }
    return used;
  }

  @FormatMethod
  private void problem(String format, Object... arguments) {
    problems.add(String.format(Locale.ROOT, format, arguments));
  }
}
