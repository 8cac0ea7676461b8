package dev.snowmelt.firestore.format;

import static dev.snowmelt.firestore.format.Values.each;
import static dev.snowmelt.firestore.format.Values.ifSet;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Condition;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@link Layout}. */
record LayoutJson(
    String destination,
    String writeMode,
    List<ColumnJson> columns,
    List<String> key,
    List<ConditionJson> filter,
    List<String> clustering,
    @Nullable PartitioningJson partitioning,
    @Nullable String syncedAt,
    List<SourceColumnJson> excluded,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Integer> excludedAt,
    List<String> retired) {
  static LayoutJson of(Layout layout) {
    return new LayoutJson(
        layout.destination().text(),
        layout.writeMode().name(),
        each(layout.columns(), ColumnJson::of),
        each(layout.key(), Identifier::text),
        each(layout.projection().filter(), ConditionJson::of),
        each(layout.clustering(), ColumnName::text),
        ifSet(layout.partitioning(), PartitioningJson::of),
        ifSet(layout.syncedAt(), ColumnName::text),
        each(layout.excluded(), SourceColumnJson::of),
        layout.excludedAt(),
        each(layout.retired(), Identifier::text));
  }

  Layout read() {
    return new Layout(
        new TableName(destination),
        WriteMode.valueOf(writeMode), each(key, Identifier::new),
        new Projection(each(columns, ColumnJson::read), each(filter, ConditionJson::read)),
        each(clustering, ColumnName::new),
        ifSet(partitioning, PartitioningJson::read),
        ifSet(syncedAt, ColumnName::new),
        each(excluded, SourceColumnJson::read),
        excludedAt,
        each(retired, Identifier::new));
  }

  record ColumnJson(
      SourceColumnJson source,
      String name,
      String type,
      boolean required,
      @Nullable String saltDigest) {
    static ColumnJson of(Column column) {
      return new ColumnJson(
          SourceColumnJson.of(column.source()),
          column.name().text(),
          column.type().name(),
          column.required(),
          column.saltDigest());
    }

    Column read() {
      return new Column(
          source.read(), new ColumnName(name), TargetType.valueOf(type), required, saltDigest);
    }
  }

  record SourceColumnJson(
      String name, TypeJson type, boolean nullable, boolean filled, @Nullable String formula) {
    static SourceColumnJson of(SourceColumn column) {
      SourceType type = column.type();
      return new SourceColumnJson(
          column.name().text(),
          new TypeJson(type.kind().name(), type.name(), type.size(), type.scale()),
          column.nullable(),
          column.filled(),
          column.formula());
    }

    SourceColumn read() {
      return new SourceColumn(
          new Identifier(name),
          new SourceType(
              SourceType.Kind.valueOf(type.kind()), type.name(), type.size(), type.scale()),
          nullable,
          filled,
          formula);
    }
  }

  record TypeJson(String kind, String name, int size, int scale) {}

  record ConditionJson(String column, String kind, String operator, List<String> values) {
    static ConditionJson of(Condition condition) {
      return new ConditionJson(
          condition.column().text(),
          condition.kind().name(),
          condition.operator().name(),
          condition.values());
    }

    Condition read() {
      return new Condition(
          new Identifier(column),
          SourceType.Kind.valueOf(kind),
          Condition.Operator.valueOf(operator),
          values);
    }
  }

  record PartitioningJson(String column, String unit) {
    static PartitioningJson of(Partitioning by) {
      return new PartitioningJson(by.column().text(), by.unit().name());
    }

    Partitioning read() {
      return new Partitioning(new ColumnName(column), Partitioning.Unit.valueOf(unit));
    }
  }
}
