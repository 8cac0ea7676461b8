package dev.snowmelt.plan.survey;

import dev.snowmelt.call.Lazy;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The source's columns, read with the fewest statements that Snowflake's limit allows. */
public final class SourceColumns {
  /** Snowflake cuts a list of columns off here, without saying so. */
  private static final int LIST_LIMIT = 10_000;

  private final Source.Session catalog;
  private final Map<TableId, Source.Columns> read = new ConcurrentHashMap<>();
  private final Map<Identifier, Lazy<?>> schemas = new ConcurrentHashMap<>();
  private final Map<Identifier, Integer> storedInSchema = new HashMap<>();

  SourceColumns(Source.Session catalog, TableStates states) {
    this.catalog = catalog;
    int stored = 0;
    for (TableState state : states.all()) {
      if (state.synced() != null && state.absence() == null) {
        int count = state.synced().layout().allSources().size();
        stored += count;
        Optional.ofNullable(state.table().schema())
            .ifPresent(schema -> storedInSchema.merge(schema, count, Integer::sum));
      }
    }
    if (stored < LIST_LIMIT) {
      read.putAll(catalog.allColumns());
    }
  }

  /** The table's columns, if they are known without a request. */
  public Optional<Source.Columns> known(TableId table) {
    return Optional.ofNullable(read.get(table));
  }

  /** Has no columns if the table is gone. */
  Source.Columns of(SourceTable table) {
    if (!read.containsKey(table.id())) {
      listableSchema(table.id())
          .ifPresent(
              schema ->
                  schemas
                      .computeIfAbsent(
                          schema, name -> Lazy.of(() -> read.putAll(catalog.columnsIn(name))))
                      .get());
    }
    Source.Columns columns = known(table.id()).orElseGet(() -> catalog.columns(table));
    read.put(table.id(), columns);
    return columns;
  }

  /** What one statement reads this table's columns with: its schema, or else the table alone. */
  public Object listingOf(TableId table) {
    return listableSchema(table).<Object>map(schema -> schema).orElse(table);
  }

  private Optional<Identifier> listableSchema(TableId table) {
    return Optional.ofNullable(table.schema())
        .filter(schema -> storedInSchema.getOrDefault(schema, 0) < LIST_LIMIT);
  }
}
