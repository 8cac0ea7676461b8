package dev.snowmelt.exactlyonce;

import com.google.common.collect.Lists;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.report.Json;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.WriteMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The part of a transfer's files that histories edit.
 *
 * @param budget in dollars a month; 0 for none
 * @param writeMode REPLACE stands for ingestion mode FULL
 * @param partitioned whether a schema file asks for partitions, and marks the key
 * @param verifies whether runs verify each table every hour
 * @param key the columns that the schema file marks as the key. With none, a table has the key that
 *     it declares, and a view has no key
 * @param keyRenamed whether the schema file gives those another name
 * @param unit of the partitions that the schema file asks for
 */
record TransferSettings(
    List<String> tables,
    int budget,
    WriteMode writeMode,
    Transfer.OnSchemaChange onSchemaChange,
    int fileMb,
    boolean partitioned,
    boolean verifies,
    List<String> key,
    boolean keyRenamed,
    Partitioning.Unit unit) {
  static TransferSettings of(WriteMode writeMode) {
    return new TransferSettings(
        List.of("T"),
        0,
        writeMode,
        Transfer.OnSchemaChange.EVOLVE,
        512,
        false,
        false,
        List.of(Row.KEY),
        false,
        Partitioning.Unit.DAY);
  }

  TransferSettings withPartitions() {
    return new TransferSettings(
        tables, budget, writeMode, onSchemaChange, fileMb, true, verifies, key, keyRenamed, unit);
  }

  /** With partitions that take a new table. */
  TransferSettings withOtherPartitions() {
    var other = unit == Partitioning.Unit.DAY ? Partitioning.Unit.MONTH : Partitioning.Unit.DAY;
    return new TransferSettings(
        tables, budget, writeMode, onSchemaChange, fileMb, true, verifies, key, keyRenamed, other);
  }

  TransferSettings withKey(List<String> columns) {
    return new TransferSettings(
        tables, budget, writeMode, onSchemaChange, fileMb, true, verifies, columns, false, unit);
  }

  TransferSettings withRenamedKey() {
    return new TransferSettings(
        tables,
        budget,
        writeMode,
        onSchemaChange,
        fileMb,
        true,
        verifies,
        List.of(Row.KEY),
        true,
        unit);
  }

  TransferSettings withoutBudget() {
    return new TransferSettings(
        tables, 0, writeMode, onSchemaChange, fileMb, partitioned, verifies, key, keyRenamed, unit);
  }

  /** A wait lasts whole periods of the schedule, so under a daily one nothing could wait. */
  String schedule() {
    return budget > 0 ? "every 15 minutes" : "every 24 hours";
  }

  String schemaPath() {
    return String.join("", tables) + ".schema.json";
  }

  String schemaFile() {
    var columns =
        Stream.concat(key.stream(), Stream.of(Row.DAY)).distinct().map(this::entry).toList();
    var entries = Lists.transform(tables, name -> Map.of("originalName", name, "columns", columns));
    return Json.write(
        Map.of("databases", List.of(Map.of("originalName", "MY_DB", "tables", entries))));
  }

  private Map<String, Object> entry(String column) {
    List<String> usage = new ArrayList<>();
    if (key.contains(column)) {
      usage.add("PRIMARY_KEY");
    }
    if (column.equals(Row.DAY)) {
      usage.add("PARTITIONING");
      return Map.of("originalName", column, "usageType", usage, "partitionUnit", unit.name());
    }
    return keyRenamed && key.contains(column)
        ? Map.of("originalName", column, "name", "NEW_" + column, "usageType", usage)
        : Map.of("originalName", column, "usageType", usage);
  }

  Map<String, Object> params() {
    Map<String, Object> params = new TreeMap<>();
    params.put("table_name_patterns", String.join(";", tables));
    params.put("on_schema_change", onSchemaChange.name());
    params.put("max_file_size_mb", fileMb);
    if (writeMode == WriteMode.REPLACE) {
      params.put("ingestion_mode", "FULL");
    } else {
      params.put("ingestion_mode", "INCREMENTAL");
      params.put("write_mode", writeMode.name());
    }
    if (partitioned) {
      params.put("custom_schema_file_path", schemaPath());
    }
    if (verifies) {
      params.put("verify_every_hours", 1);
    }
    if (budget > 0) {
      params.put("monthly_budget", budget);
    }
    return params;
  }
}
