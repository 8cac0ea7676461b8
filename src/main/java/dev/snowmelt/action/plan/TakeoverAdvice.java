package dev.snowmelt.action.plan;

import dev.snowmelt.plan.Admission;
import dev.snowmelt.report.Json;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TargetType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Says which queries on another tool's table a takeover would break, and which settings avoid that.
 */
record TakeoverAdvice(Layout layout, Destination.Target target) {
  private static final Pattern MARK = Pattern.compile("delet");
  private static final Pattern TIME_OF_DELETION =
      Pattern.compile("delet.*( TIMESTAMP| DATETIME| DATE|_at STRING)$");
  private static final Pattern TIME_OF_LOAD = Pattern.compile("sync|load|publish|emit|extract");

  /** For each column that holds the time at which the other tool saw a row deleted. */
  List<String> timesOfDeletion(DatasetName dataset) {
    boolean marksStay =
        layout.deleted() != null && layout.markColumns().stream().allMatch(target::holds);
    return target.columnTypes().entrySet().stream()
        .filter(
            column ->
                !marksStay
                    && TIME_OF_DELETION.matcher(column.getKey() + " " + column.getValue()).find())
        .map(column -> new ColumnName(column.getKey()))
        .filter(name -> layout.columnNamed(name).isEmpty())
        .map(name -> Admission.markingRowsWith(name, dataset, layout))
        .toList();
  }

  Optional<String> text() {
    Map<String, String> others = new LinkedHashMap<>(target.columnTypes());
    Set<Column> retyped = Admission.retyped(layout, target);
    List<String> breaks = new ArrayList<>();
    Set<String> settings = new LinkedHashSet<>();
    for (Column column : layout.destinationColumns()) {
      String type = others.remove(ColumnName.fold(column.name().text()));
      if (type != null && retyped.contains(column)) {
        breaks.add("%s, which changes from %s to %s".formatted(column.name(), type, column.type()));
        keepingType(column, type)
            .filter(setting -> layout.columns().contains(column))
            .ifPresent(settings::add);
      }
    }
    others.forEach(
        (name, type) -> {
          breaks.add(
              name
                  + switch (Admission.fate(layout, target, name)) {
                    case DROPPED -> ", which is dropped";
                    case EMPTIED -> ", which becomes NULL in current rows";
                    case KEPT -> ", which keeps its values but is no longer written";
                  });
          keepingColumn(name, type).ifPresent(settings::add);
        });
    if (breaks.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        "Taking over %s would break queries that read %s. %s"
            .formatted(
                layout.destination(),
                String.join("; ", breaks),
                settings.isEmpty()
                    ? "No setting avoids that."
                    : "These settings keep what can be kept: "
                        + String.join("; ", settings)
                        + "."));
  }

  private static Optional<String> keepingType(Column column, String type) {
    SourceType source = column.source().type();
    if (type.equals(TargetType.INT64.name())
        && source.kind() == SourceType.Kind.NUMBER
        && source.scale() == 0) {
      return Optional.of("\"convert_number_to_int64\": true");
    }
    return TargetType.named(type)
        .filter(source.targets()::contains)
        .map(kept -> inSchemaFile(column, "type", type));
  }

  private Optional<String> keepingColumn(String name, String type) {
    for (Column column : layout.columns()) {
      Identifier source = column.source().name();
      if (source.folded().equals(Identifier.fold(name))
          && !target.columnTypes().containsKey(ColumnName.fold(column.name().text()))) {
        return Optional.of(inSchemaFile(column, "name", name));
      }
    }
    if (type.equals(TargetType.BOOL.name()) && MARK.matcher(name).find()) {
      return Optional.of(
          "\"write_mode\": \"SOFT_DELETE\", \"deleted_column\": " + Json.write(name));
    }
    return Optional.of("\"synced_at_column\": " + Json.write(name))
        .filter(
            setting ->
                type.equals(TargetType.TIMESTAMP.name()) && TIME_OF_LOAD.matcher(name).find());
  }

  private static String inSchemaFile(Column column, String key, String value) {
    return "in the schema file, \"%s\": %s for %s"
        .formatted(key, Json.write(value), column.source().name());
  }
}
