package dev.snowmelt.plan.naming;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.snowmelt.config.Schemas;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.mapping.Naming;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The dataset and the name of each table in BigQuery. Where derived names would collide, whoever
 * has the name keeps it, and the others get a suffix that depends on their own name alone.
 */
public final class DestinationNames {
  private final Transfer transfer;
  private final Map<TableId, TableConfig> configs;
  private final Function<TableId, TableState> states;
  private final Ownership owns;

  /** The destinations of tables that have left the patterns. They keep their names. */
  private final SetMultimap<DatasetName, TableName> reserved = HashMultimap.create();

  private final Map<TableId, DatasetName> datasets = new HashMap<>();
  private final Map<TableId, TableName> names = new HashMap<>();

  /**
   * Names every table that the transfer includes.
   *
   * @param owns whether a dataset has a table of this name with this table's labels
   */
  public DestinationNames(
      Transfer transfer,
      Map<TableId, TableConfig> configs,
      Function<TableId, TableState> states,
      Ownership owns) {
    this.transfer = transfer;
    this.configs = configs;
    this.states = states;
    this.owns = owns;
    boolean qualified = transfer.schemas() instanceof Schemas.Matching;
    configs.keySet().stream()
        .filter(table -> (table.schema() != null) == qualified && !transfer.includes(table))
        .flatMap(table -> stored(table).stream())
        .forEach(synced -> reserved.put(synced.dataset(), synced.layout().destination()));
    List<TableId> tables = configs.keySet().stream().filter(transfer::includes).sorted().toList();
    nameDatasets(tables);
    tables.stream().collect(groupingBy(this::dataset)).forEach(this::nameTables);
  }

  /** Recognises a destination by its labels, which outlast the stored state. */
  public interface Ownership {
    boolean test(TableId table, DatasetName dataset, TableName name);
  }

  public DatasetName dataset(TableId table) {
    return requireNonNull(datasets.get(table));
  }

  public TableName name(TableId table) {
    return requireNonNull(names.get(table));
  }

  private Naming naming() {
    return transfer.tableConfigs().defaults().naming();
  }

  private void nameDatasets(List<TableId> tables) {
    Map<Identifier, List<TableId>> bySchema =
        tables.stream()
            .collect(groupingBy(table -> transfer.schemas().schemaOf(table).orElseThrow()));
    Map<DatasetName, List<Identifier>> wanting =
        bySchema.keySet().stream().sorted().collect(groupingBy(schema -> datasetOf(schema, "")));
    wanting.forEach(
        (plain, rivals) -> {
          Function<Identifier, DatasetName> suffixed =
              schema -> datasetOf(schema, "_" + Digest.of(schema.text(), 8));
          boolean hiddenBySchema = plain.hidden() && !transfer.datasets().of("x").hidden();
          // Labels cost a listing, so they are read only where a schema may not get its name.
          boolean contested =
              hiddenBySchema || (rivals.size() > 1 && transfer.datasets().shared().isEmpty());
          BiPredicate<Identifier, DatasetName> holds =
              (schema, dataset) ->
                  requireNonNull(bySchema.get(schema)).stream()
                      .anyMatch(
                          table ->
                              stored(table)
                                  .map(synced -> synced.dataset().equals(dataset))
                                  .orElseGet(
                                      () -> contested && owns.test(table, dataset, wanted(table))));
          Optional<Identifier> winner =
              winner(
                      rivals,
                      schema -> holds.test(schema, plain),
                      schema -> holds.test(schema, suffixed.apply(schema)),
                      schema -> schema)
                  .filter(schema -> !plain.id().equals(transfer.datasets().work().id()));
          for (Identifier schema : rivals) {
            DatasetName due = winner.equals(Optional.of(schema)) ? plain : suffixed.apply(schema);
            DatasetName dataset =
                hiddenBySchema && !holds.test(schema, due)
                    ? new DatasetName(plain.project(), "x" + suffixed.apply(schema).id())
                    : due;
            requireNonNull(bySchema.get(schema)).forEach(table -> datasets.put(table, dataset));
          }
        });
  }

  private DatasetName datasetOf(Identifier schema, String suffix) {
    return transfer.datasets().of(naming().apply(schema).replaceAll("\\W", "_") + suffix);
  }

  private void nameTables(DatasetName dataset, List<TableId> tables) {
    Map<TableName, List<TableId>> wanting = new HashMap<>();
    for (TableId table : tables) {
      TableName name = wanted(table);
      boolean asInSource =
          table.schema() == null
              && naming() == Naming.SOURCE
              && name.text().equals(table.name().text());
      if (asInSource || chosen(table).isPresent()) {
        names.put(table, name);
      } else {
        wanting.computeIfAbsent(name, key -> new ArrayList<>()).add(table);
      }
    }
    wanting.forEach((name, rivals) -> assign(dataset, name, rivals));
  }

  private void assign(DatasetName dataset, TableName name, List<TableId> rivals) {
    BiPredicate<TableId, TableName> holds =
        (table, held) ->
            stored(table)
                .map(
                    synced ->
                        synced.dataset().equals(dataset)
                            && synced.layout().destination().equals(held))
                .orElseGet(() -> owns.test(table, dataset, held));
    Function<TableId, TableName> suffixed = table -> name.with(table.digest(8));
    Optional<TableId> winner =
        winner(
                rivals,
                table -> holds.test(table, name),
                table -> holds.test(table, suffixed.apply(table)),
                TableId::name)
            .filter(table -> !reserved.containsEntry(dataset, name) || holds.test(table, name));
    rivals.forEach(
        table ->
            names.put(table, winner.equals(Optional.of(table)) ? name : suffixed.apply(table)));
  }

  /**
   * Who gets the plain name: its holder, else one that Snowflake reads unquoted, else the first.
   */
  private static <T> Optional<T> winner(
      List<T> rivals,
      Predicate<T> holdsPlain,
      Predicate<T> holdsSuffixed,
      Function<T, Identifier> name) {
    return rivals.stream()
        .filter(holdsSuffixed.negate())
        .min(
            Comparator.comparing((T rival) -> !holdsPlain.test(rival))
                .thenComparing(rival -> needsQuotes(name.apply(rival))));
  }

  private TableName wanted(TableId table) {
    boolean prefixed = table.schema() != null && transfer.datasets().shared().isPresent();
    String prefix = prefixed ? naming().apply(requireNonNull(table.schema())) + "_" : "";
    return TableName.of(
        chosen(table).orElseGet(() -> prefix + naming().apply(table.name())), table);
  }

  /** An entry that repeats the table's name must not undo the schema's prefix. */
  private Optional<String> chosen(TableId table) {
    return requireNonNull(configs.get(table))
        .chosenName()
        .filter(name -> !name.equals(table.name().text()) || table.schema() == null);
  }

  private Optional<SyncedTable> stored(TableId table) {
    return Optional.ofNullable(states.apply(table).synced());
  }

  private static boolean needsQuotes(Identifier name) {
    return !name.text().matches("[A-Z_][A-Z0-9_$]*");
  }
}
