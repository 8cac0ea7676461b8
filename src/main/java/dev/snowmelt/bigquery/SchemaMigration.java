package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableSchema;
import com.google.common.collect.Lists;
import dev.snowmelt.bigquery.sql.SqlTable;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.state.Batch;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TargetType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The way from a destination's live columns to a layout's, keeping what users put on them. */
public final class SchemaMigration {
  private static final String REQUIRED = "REQUIRED";
  private static final String NULLABLE = "NULLABLE";

  /** A column's fields that limit who reads it. The client's model does not know the last two. */
  private static final List<String> PROTECTIONS =
      List.of("policyTags", "dataPolicies", "dataPolicyList", "dataGovernanceTagsInfo");

  private final Layout layout;
  private final List<Column> wanted;
  private final Map<String, TableFieldSchema> live = new LinkedHashMap<>();
  private final Map<Identifier, ColumnName> earlierNames = new HashMap<>();
  private final boolean historyKnown;

  /** {@code previous} is the layout last copied into this table, if that is known. */
  SchemaMigration(Table table, Batch batch, @Nullable Layout previous) {
    layout = batch.layout();
    wanted = new ArrayList<>(layout.destinationColumns());
    SqlTable.fields(table).forEach(field -> live.put(ColumnName.fold(field.getName()), field));
    ColumnName emptied = batch.storage().emptiedColumn(layout).orElse(null);
    if (emptied != null && !keepsVersions()) {
      named(emptied)
          .flatMap(SchemaMigration::typeOf)
          .ifPresent(type -> wanted.add(Column.ofNulls(emptied, type)));
    }
    historyKnown = previous != null;
    if (previous != null) {
      previous
          .destinationColumns()
          .forEach(column -> earlierNames.put(column.source().name(), column.name()));
    }
  }

  public static TableFieldSchema field(Column column) {
    return new TableFieldSchema()
        .setName(column.name().text())
        .setType(column.type().name())
        .setMode(mode(column));
  }

  private static String mode(Column column) {
    return column.required() ? REQUIRED : NULLABLE;
  }

  /** Empty for a type that we never write: a repeated one, or one that rounds or cuts. */
  static Optional<TargetType> typeOf(TableFieldSchema field) {
    boolean plain =
        !"REPEATED".equals(field.getMode())
            && field.getPrecision() == null
            && field.getMaxLength() == null;
    return TargetType.named(field.getType()).filter(type -> plain);
  }

  /** Whether a tag or a data policy limits who reads the column, or a field inside it. */
  static boolean tagged(TableFieldSchema field) {
    return PROTECTIONS.stream().map(field::get).anyMatch(SchemaMigration::filled)
        || requireNonNullElse(field.getFields(), List.<TableFieldSchema>of()).stream()
            .anyMatch(SchemaMigration::tagged);
  }

  private static boolean filled(@Nullable Object json) {
    if (json instanceof Map<?, ?> object) {
      return object.values().stream().anyMatch(SchemaMigration::filled);
    }
    return json instanceof List<?> list ? !list.isEmpty() : json != null && !Data.isNull(json);
  }

  static List<String> tags(TableFieldSchema field) {
    return Optional.ofNullable(field.getPolicyTags())
        .map(TableFieldSchema.PolicyTags::getNames)
        .orElse(List.of());
  }

  private Optional<TableFieldSchema> named(ColumnName name) {
    return Optional.ofNullable(live.get(ColumnName.fold(name.text())));
  }

  /** The live column that has held this source column's values, under whatever name. */
  private Optional<TableFieldSchema> predecessor(Column column) {
    return Optional.ofNullable(earlierNames.get(column.source().name()))
        .flatMap(this::named)
        .or(() -> named(column.name()));
  }

  private boolean isNew(Column column) {
    return historyKnown
        ? !earlierNames.containsKey(column.source().name())
        : named(column.name()).isEmpty();
  }

  /**
   * Of columns that want one name, the first to be copied got it, and only the stored state says
   * which that was. Without it, refuses to give the name to what may be another column.
   */
  void requireNamesKept() {
    if (historyKnown) {
      return;
    }
    for (Column column : layout.columns()) {
      Identifier source = column.source().name();
      ColumnName suffixed = ColumnName.mapped(column.name().text(), source);
      if (named(suffixed).isPresent()) {
        throw ErrorCode.DESTINATION_INCOMPATIBLE.exception(
            "%s holds the column %s as %s, but with no stored state it would take over %s from another column. In the schema file, give %s the \"name\": \"%s\".",
            layout.destination(), source, suffixed, column.name(), source, suffixed);
      }
    }
    for (Column column : layout.columns()) {
      Identifier source = column.source().name();
      Optional<Column> rival =
          named(column.name()).isPresent()
                  || !column.name().text().endsWith(Digest.of(source.text(), 8))
              ? Optional.empty()
              : layout.columns().stream()
                  .filter(other -> named(other.name()).isPresent())
                  .filter(
                      other ->
                          ColumnName.mapped(other.name().text(), source)
                              .text()
                              .equalsIgnoreCase(column.name().text()))
                  .findFirst();
      if (rival.isPresent()) {
        throw ErrorCode.DESTINATION_INCOMPATIBLE.exception(
            "The column %s of %s holds either %s or %s, and no stored state says which. In the schema file, give the newer of the two another \"name\".",
            rival.get().name(), layout.destination(), rival.get().source().name(), source);
      }
    }
  }

  /** Refuses a change in which a tagged column may have come back, untagged, under another name. */
  void requireTagsKept() {
    Set<String> continued = new HashSet<>();
    List<Identifier> bare = new ArrayList<>();
    for (Column column : layout.columns()) {
      Optional<TableFieldSchema> predecessor = predecessor(column);
      if (isNew(column) && predecessor.filter(SchemaMigration::tagged).isEmpty()) {
        bare.add(column.source().name());
      }
      predecessor
          .map(TableFieldSchema::getName)
          .filter(name -> historyKnown || name.equals(column.name().text()))
          .ifPresent(continued::add);
    }
    List<String> vanished =
        live.values().stream()
            .filter(SchemaMigration::tagged)
            .map(TableFieldSchema::getName)
            .filter(name -> !continued.contains(name))
            .toList();
    if (!vanished.isEmpty() && !bare.isEmpty()) {
      throw atRisk(vanished + " vanished", bare);
    }
  }

  /** Within one source table, refuses a rename that hides behind a new column of the old name. */
  void requireTagsUnmoved(Layout previous) {
    Map<Identifier, List<Identifier>> newBefore = previous.newColumnsBefore(layout.sources());
    for (Column was : previous.columns()) {
      if (named(was.name()).filter(SchemaMigration::tagged).isPresent()) {
        List<Identifier> bare =
            newBefore.getOrDefault(was.source().name(), List.of()).stream()
                .filter(
                    name ->
                        layout
                            .column(name)
                            .flatMap(this::predecessor)
                            .filter(SchemaMigration::tagged)
                            .isEmpty())
                .toList();
        if (!bare.isEmpty()) {
          throw atRisk(List.of(was.name()) + " was added anew", bare);
        }
      }
    }
  }

  private TransferException atRisk(String tagged, List<Identifier> bare) {
    return ErrorCode.POLICY_TAG_AT_RISK.exception(
        "In %s the tagged %s while %s appeared, so it may have been renamed. Add each new column"
            + " to the destination with its policy tag, or add it to exclude_columns. If the"
            + " columns are unrelated, drop the tagged one from the destination, after saving any"
            + " values that exist nowhere else.",
        layout.destination(), tagged, bare);
  }

  /**
   * Whether the table holds versions or marked rows that the layout goes on with. It is then never
   * rebuilt.
   */
  boolean keepsVersions() {
    return layout.continuesMarks(live.keySet());
  }

  /** Under another name for the mark, the table would be rebuilt without its marked rows. */
  void requireMarksKept(Layout previous, String tableSql) {
    ColumnName was = previous.deleted();
    if (was != null
        && layout.deleted() != null
        && named(was).isPresent()
        && !Objects.equals(named(was), named(layout.deleted()))) {
      throw ErrorCode.DESTINATION_INCOMPATIBLE.exception(
          "%s marks its deleted rows in %s, but deleted_column is now %s. Set it back, or rename the column in BigQuery:\n  ALTER TABLE %s RENAME COLUMN %s TO %s",
          layout.destination(), was, layout.deleted(), tableSql, was.sql(), layout.deleted().sql());
    }
  }

  /** Earlier versions stay in their columns, so those can only be widened. */
  void requireTypesKept() {
    List<Column> retyped =
        wanted.stream()
            .filter(
                column ->
                    named(column.name()).filter(field -> !compatible(field, column)).isPresent())
            .toList();
    if (!retyped.isEmpty()) {
      throw cannotRetype(layout, retyped);
    }
    for (Column column : layout.columns()) {
      if (predecessor(column).filter(SchemaMigration::tagged).isPresent()
          && named(column.name()).filter(SchemaMigration::tagged).isEmpty()) {
        throw atRisk(
            List.of(earlierNames.get(column.source().name())) + " was given another name",
            List.of(column.source().name()));
      }
    }
  }

  private static boolean compatible(TableFieldSchema field, Column column) {
    return typeOf(field)
        .filter(
            type ->
                type == column.type()
                    || type.widensTo(column.type())
                    || column.type().widensTo(type))
        .isPresent();
  }

  static TransferException cannotRetype(Layout layout, List<Column> columns) {
    return ErrorCode.DESTINATION_INCOMPATIBLE.exception(
        "%s keeps old rows, and BigQuery cannot change the type of their columns to %s. In the schema file, give each such column another \"name\","
            + " so that it starts a new column beside the old one; or its old \"type\".",
        layout.destination(), Lists.transform(columns, Column::definition));
  }

  /** Whether adding and relaxing columns gives the table exactly the layout's, in some order. */
  boolean additive() {
    int kept = 0;
    for (Column column : wanted) {
      Optional<TableFieldSchema> field = named(column.name());
      if (field.isPresent()) {
        kept++;
        if (!field.get().getName().equals(column.name().text())
            || !typeOf(field.get()).equals(Optional.of(column.type()))
            || !predecessor(column).equals(field)) {
          return false;
        }
      }
      if (column.required() && field.filter(f -> REQUIRED.equals(f.getMode())).isEmpty()) {
        return false;
      }
    }
    return kept == live.size();
  }

  /** Whether the live columns are the layout's first ones, so that new ones belong at the end. */
  boolean inOrder() {
    return wanted.stream()
        .limit(live.size())
        .map(c -> ColumnName.fold(c.name().text()))
        .toList()
        .equals(List.copyOf(live.keySet()));
  }

  /**
   * The live columns, relaxed where needed, and then the new ones; empty if that changes nothing.
   */
  Optional<TableSchema> extended() {
    Map<String, TableFieldSchema> fields = new LinkedHashMap<>(live);
    boolean changed = false;
    if (keepsVersions()) {
      // A dropped column stays, and is NULL in later versions.
      Set<String> written = layout.foldedNames();
      fields.replaceAll(
          (name, field) ->
              REQUIRED.equals(field.getMode()) && !written.contains(name)
                  ? field.clone().setMode(NULLABLE)
                  : field);
      changed = !fields.equals(live);
    }
    for (Column column : wanted) {
      Optional<TableFieldSchema> field = named(column.name());
      if (field.isEmpty() || (!column.required() && REQUIRED.equals(field.get().getMode()))) {
        fields.put(
            ColumnName.fold(column.name().text()),
            field.map(TableFieldSchema::clone).orElse(field(column)).setMode(NULLABLE));
        changed = true;
      }
    }
    return changed
        ? Optional.of(new TableSchema().setFields(List.copyOf(fields.values())))
        : Optional.empty();
  }

  /**
   * The columns to widen first, when the table's rows stay.
   *
   * @param refilled whether the batch gives every row a value in a column that has gone
   * @throws RestartBatchException if the table no longer has a column as it was copied
   */
  List<Column> widened(boolean refilled) {
    List<Column> widened = new ArrayList<>();
    for (Column column : wanted) {
      Optional<TableFieldSchema> field = named(column.name());
      Optional<TargetType> type = field.flatMap(SchemaMigration::typeOf);
      boolean holds =
          type.equals(Optional.of(column.type()))
              || (keepsVersions() && type.filter(column.type()::widensTo).isPresent());
      if (type.filter(now -> now.widensTo(column.type())).isPresent()) {
        widened.add(column);
      } else if (field.isPresent() ? !holds : !refilled && !isNew(column)) {
        throw new RestartBatchException(
            "the destination's column " + column.name() + " was dropped or retyped.",
            FullCopyReason.DESTINATION_CHANGED);
      }
    }
    return widened;
  }

  /** Whether a rebuilt table has this live column with the same name and type. */
  boolean keeps(String name) {
    return wanted.stream()
        .anyMatch(
            c ->
                c.name().text().equalsIgnoreCase(name)
                    && named(c.name())
                        .flatMap(SchemaMigration::typeOf)
                        .equals(Optional.of(c.type())));
  }

  /** The layout's columns, each with the description and the tags that its values have had. */
  TableSchema rebuilt() {
    return new TableSchema().setFields(wanted.stream().map(this::rebuilt).toList());
  }

  private TableFieldSchema rebuilt(Column column) {
    Optional<TableFieldSchema> predecessor = predecessor(column);
    TableFieldSchema field =
        predecessor
            .filter(old -> typeOf(old).equals(Optional.of(column.type())))
            .map(old -> old.clone().setName(column.name().text()).setMode(mode(column)))
            .orElseGet(
                () ->
                    field(column)
                        .setDescription(
                            predecessor.map(TableFieldSchema::getDescription).orElse(null)));
    predecessor
        .filter(SchemaMigration::tagged)
        .or(() -> named(column.name()).filter(SchemaMigration::tagged))
        .ifPresent(
            old ->
                PROTECTIONS.stream()
                    .filter(old::containsKey)
                    .forEach(key -> field.set(key, old.get(key))));
    return field;
  }
}
