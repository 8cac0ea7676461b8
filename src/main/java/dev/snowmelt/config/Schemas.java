package dev.snowmelt.config;

import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableId;
import java.util.Optional;

/** The schemas that a transfer reads. */
public sealed interface Schemas {
  /** The id of a table in this schema, if the transfer reads the schema. */
  Optional<TableId> idOf(Identifier schema, Identifier table);

  /** The schema of a table. Empty for one that was stored under the other kind of setting. */
  Optional<Identifier> schemaOf(TableId table);

  /** The setting {@code schema}. */
  record One(Identifier name) implements Schemas {
    @Override
    public Optional<TableId> idOf(Identifier schema, Identifier table) {
      return Optional.of(new TableId(null, table)).filter(id -> schema.equals(name));
    }

    @Override
    public Optional<Identifier> schemaOf(TableId table) {
      return Optional.of(name).filter(schema -> table.schema() == null);
    }
  }

  /** The setting {@code schema_name_patterns}. */
  record Matching(NamePatterns patterns) implements Schemas {
    public boolean includes(Identifier schema) {
      return !schema.text().equals("INFORMATION_SCHEMA") && patterns.match(schema);
    }

    @Override
    public Optional<TableId> idOf(Identifier schema, Identifier table) {
      return Optional.of(new TableId(schema, table)).filter(id -> includes(schema));
    }

    @Override
    public Optional<Identifier> schemaOf(TableId table) {
      return Optional.ofNullable(table.schema()).filter(this::includes);
    }
  }

  static Schemas read(Params params) {
    if (params.has(Param.SCHEMA) == params.has(Param.SCHEMA_NAME_PATTERNS)) {
      params.problem(
          Param.SCHEMA,
          params.has(Param.SCHEMA)
              ? "and schema_name_patterns are both given: keep one."
              : "or schema_name_patterns is required.");
    }
    return params.has(Param.SCHEMA_NAME_PATTERNS)
        ? new Matching(
            NamePatterns.read(params, Param.SCHEMA_NAME_PATTERNS, Param.EXCLUDE_SCHEMA_PATTERNS))
        : new One(params.find(Param.SCHEMA).orElse(new Identifier("")));
  }
}
