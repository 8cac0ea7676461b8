package dev.snowmelt.sandbox.bigquery;

import dev.snowmelt.sandbox.sql.Expr;
import dev.snowmelt.sandbox.sql.From;
import dev.snowmelt.sandbox.sql.Query;
import dev.snowmelt.sandbox.sql.TypeName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A parsed statement. */
sealed interface Statement {
  /** A statement with its text and the place, as "[line:column]", where it starts. */
  record Source(Statement statement, String text, String position) {}

  record Select(Query query) implements Statement {}

  record Insert(List<String> table, List<String> columns, Query rows) implements Statement {}

  /** UPDATE and DELETE are merges too, with one clause and perhaps no source. */
  record Merge(String verb, From.Table target, @Nullable From source, Expr on, List<Clause> clauses)
      implements Statement {}

  /** Which rows a clause of a MERGE is for. */
  enum Side {
    MATCHED,
    SOURCE_ONLY,
    TARGET_ONLY
  }

  enum Action {
    INSERT,
    UPDATE,
    DELETE
  }

  /** An INSERT with no columns is for all of them, and with no values is INSERT ROW. */
  record Clause(
      Side side,
      @Nullable Expr condition,
      Action action,
      List<String> columns,
      List<Expr> values) {}

  record Truncate(List<String> table) implements Statement {}

  record Declare(List<String> names, @Nullable TypeName type, Expr.@Nullable Aliased initial)
      implements Statement {}

  record Assign(List<String> names, Expr.Aliased value) implements Statement {}

  /** An ELSEIF is an IF that is the only statement of {@code otherwise}. */
  /** One that repeats is a WHILE. */
  record If(Expr.Aliased condition, List<Source> then, List<Source> otherwise, boolean repeats)
      implements Statement {}

  record Assert(Expr condition, String description) implements Statement {}

  enum Transaction implements Statement {
    BEGIN_TRANSACTION,
    COMMIT_TRANSACTION,
    ROLLBACK_TRANSACTION
  }

  /** A statement that defines, changes or drops an object. */
  sealed interface Definition extends Statement {}

  /** What a CREATE does when the object exists. */
  enum OnExisting {
    FAIL,
    REPLACE,
    SKIP
  }

  record ColumnDefinition(
      String name, TypeName type, boolean required, Map<String, Expr> options) {}

  record CreateTable(
      List<String> table,
      boolean temporary,
      OnExisting onExisting,
      List<ColumnDefinition> columns,
      List<String> primaryKey,
      @Nullable Expr partitionBy,
      List<String> clusterBy,
      Map<String, Expr> options,
      @Nullable Query query)
      implements Definition {}

  record CreateView(
      List<String> table, OnExisting onExisting, Map<String, Expr> options, String query)
      implements Definition {}

  record CreateSnapshot(
      List<String> table, OnExisting onExisting, List<String> source, Map<String, Expr> options)
      implements Definition {}

  /** The type is the table's in the REST API. */
  record Drop(String type, List<String> table, boolean ifExists) implements Definition {}

  record Alter(List<String> table, boolean ifExists, List<Alteration> alterations)
      implements Definition {}

  record RenameTable(List<String> table, boolean ifExists, String to) implements Definition {}

  record CreatePolicy(String name, List<String> table, OnExisting onExisting, String filter)
      implements Definition {}

  /** With no name it drops them all. */
  record DropPolicy(@Nullable String name, List<String> table, boolean ifExists)
      implements Definition {}

  /** One action of an ALTER TABLE. A lenient one has IF EXISTS or IF NOT EXISTS. */
  sealed interface Alteration {}

  record AddColumn(ColumnDefinition column, boolean lenient) implements Alteration {}

  record SetOptions(Map<String, Expr> options) implements Alteration {}

  record AlterColumn(String column, boolean lenient, ColumnChange change) implements Alteration {}

  sealed interface ColumnChange {}

  record DropColumn() implements ColumnChange {}

  record Rename(String to) implements ColumnChange {}

  record Retype(TypeName type) implements ColumnChange {}

  record DropNotNull() implements ColumnChange {}

  record SetColumnOptions(Map<String, Expr> options) implements ColumnChange {}
}
