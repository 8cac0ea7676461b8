package dev.snowmelt.config;

import dev.snowmelt.table.Identifier;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where Snowflake unloads, and by what right.
 *
 * @param named the database, schema and name of a stage at {@code location}; empty if the
 *     integration is used
 */
public record Stage(
    GcsPath location, @Nullable Identifier integration, List<Identifier> named, int maxFileMb) {
  private static final String PART = "(?:\"(?:[^\"\\p{Cc}]|\"\"){1,255}\"|[A-Za-z_][\\w$]{0,254})";
  static final Pattern QUALIFIED = Pattern.compile("@?" + PART + "(\\." + PART + "){0,2}");

  static Stage read(Params params, Identifier database, Schemas schemas) {
    if (!params.has(Param.STAGE) && !params.has(Param.STORAGE_INTEGRATION_OBJECT_NAME)) {
      params.problem(Param.STORAGE_INTEGRATION_OBJECT_NAME, "or stage is required.");
    }
    return new Stage(
        params
            .find(Param.STAGING_GCS_URI)
            .map(path -> path.resolve(""))
            .orElse(new GcsPath("", "")),
        params.find(Param.STORAGE_INTEGRATION_OBJECT_NAME).orElse(null),
        params
            .find(Param.STAGE)
            .map(written -> qualify(written, database, schemas, params))
            .orElse(List.of()),
        params.get(Param.MAX_FILE_SIZE_MB));
  }

  private static List<Identifier> qualify(
      String written, Identifier database, Schemas schemas, Params params) {
    List<Identifier> parts =
        Pattern.compile(PART)
            .matcher(written)
            .results()
            .map(MatchResult::group)
            .map(Identifier::parse)
            .toList();
    List<Identifier> context =
        schemas instanceof Schemas.One one ? List.of(database, one.name()) : List.of(database);
    if (context.size() + parts.size() < 3) {
      params.problem(
          Param.STAGE, "needs its schema, as in PUBLIC.MY_STAGE, since the transfer has several.");
      return List.of();
    }
    List<Identifier> name = new ArrayList<>(context.subList(0, 3 - parts.size()));
    name.addAll(parts);
    return List.copyOf(name);
  }
}
