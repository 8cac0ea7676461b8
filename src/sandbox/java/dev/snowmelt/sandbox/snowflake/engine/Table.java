package dev.snowmelt.sandbox.snowflake.engine;

import dev.snowmelt.sandbox.snowflake.value.Parameters;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.sql.Query;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table or view. In DuckDB a table holds every version of every row: {@code rid} names the row,
 * {@code born} and {@code died} are commit times, and {@code original} marks the inserted version.
 */
final class Table {
  /** The {@code died} of a current version. */
  static final long ALIVE = Long.MAX_VALUE;

  /** Times from here up mark the work of an open transaction, so that no reader reaches them. */
  static final long PENDING = Long.MAX_VALUE / 2;

  enum Form {
    TABLE,
    TRANSIENT,
    TEMPORARY,
    HYBRID,
    DYNAMIC,
    ICEBERG,
    EXTERNAL,
    EVENT,
    VIEW,
    MATERIALIZED
  }

  final long id;
  final Form form;
  final long created;
  final Session creator;

  /** The commit times of its DML, each with the number of rows that it left. */
  final NavigableMap<Long, Long> versions = new TreeMap<>();

  /** The names of masking policies by column id. They are listed, and never applied. */
  final Map<Long, String> masks = new HashMap<>();

  Schema schema;
  String name;
  List<Column> columns = List.of();
  List<Long> primaryKey = List.of();
  String clusterBy = "";
  String comment = "";
  String text = "";

  /** What defines a view or dynamic table. */
  @Nullable Query query;

  String refreshMode = "INCREMENTAL";

  /** An Iceberg table's catalog, and its version of the format. */
  String icebergCatalog = "SNOWFLAKE";

  long icebergVersion = 2;
  @Nullable Long trackedSince;
  @Nullable Integer retentionDays;

  /** History before this time is gone, even if retention has since been raised. */
  long purgedUpTo;

  /** An empty table has nothing in DuckDB until it is first written. */
  boolean stored;

  Table(long id, Form form, Schema schema, String name, long created, Session creator) {
    this.id = id;
    this.form = form;
    this.schema = schema;
    this.name = name;
    this.created = created;
    this.creator = creator;
    versions.put(created, 0L);
  }

  String physical() {
    return "t" + id;
  }

  boolean isView() {
    return form == Form.VIEW || form == Form.MATERIALIZED;
  }

  boolean isExternallyManaged() {
    return !icebergCatalog.equals("SNOWFLAKE");
  }

  long rows() {
    return versions.lastEntry().getValue();
  }

  /** An estimate, at eight bytes a value. */
  long bytes() {
    return rows() * columns.size() * Long.BYTES;
  }

  Optional<Column> find(String name) {
    return columns.stream().filter(column -> column.name().equals(name)).findFirst();
  }

  Column column(String name) {
    return find(name).orElseThrow(() -> SnowflakeException.invalidIdentifier(name));
  }

  int retention(Parameters parameters) {
    int days =
        Stream.of(retentionDays, schema.retentionDays, schema.database.retentionDays)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(parameters.number("DATA_RETENTION_TIME_IN_DAYS"));
    return form == Form.TRANSIENT || form == Form.TEMPORARY
        ? Math.min(1, days)
        : Math.max(days, parameters.number("MIN_DATA_RETENTION_TIME_IN_DAYS"));
  }

  @Override
  public String toString() {
    return schema + "." + name;
  }
}
