package dev.snowmelt.sandbox.snowflake.engine;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.sql.Tokens;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** DESCRIBE, for tables, views, stages and storage integrations. */
record Describe(Context context) {
  private static final String SERVICE_ACCOUNT = "snowflake@sandbox.iam.gserviceaccount.com";

  Result run() {
    Tokens in = context.in;
    String kind =
        TableStatements.form(in) != null
            ? "TABLE"
            : in.accept("STORAGE", "INTEGRATION") ? "INTEGRATION" : in.keyword();
    List<String> path = in.path();
    context.end();
    return switch (kind) {
      case "TABLE" -> table(context.catalog.table(path));
      case "STAGE" -> stage(context.catalog.stage(path));
      case "INTEGRATION" -> integration(context.catalog.resource(kind, String.join(".", path)));
      default -> throw SnowflakeException.unsupported("DESCRIBE " + kind);
    };
  }

  private static Result table(Table table) {
    return Result.of(
        Result.Category.DESCRIBE,
        "name, type, kind, null?, default, primary key, comment, policy name",
        table.columns.stream()
            .map(
                c ->
                    Result.row(
                        c.name(),
                        c.type(),
                        "COLUMN",
                        c.nullable() ? "Y" : "N",
                        c.initial() == null ? null : c.initial().text(),
                        table.primaryKey.contains(c.id()) ? "Y" : "N",
                        Strings.emptyToNull(c.comment()),
                        table.masks.get(c.id()))));
  }

  private static Result stage(Schema.Stage stage) {
    return Result.of(
        Result.Category.DESCRIBE,
        "parent_property, property, property_type, property_value, property_default",
        Stream.of(
            Result.row("STAGE_FILE_FORMAT", "TYPE", "String", "CSV", "CSV"),
            Result.row("STAGE_LOCATION", "URL", "String", Json.write(List.of(stage.url())), ""),
            Result.row(
                "STAGE_INTEGRATION", "STORAGE_INTEGRATION", "String", stage.integration(), "")));
  }

  private static Result integration(Map<String, String> properties) {
    return Result.of(
        Result.Category.DESCRIBE,
        "property, property_type, property_value, property_default",
        Stream.of(
            Result.row(
                "ENABLED",
                "Boolean",
                Ascii.toLowerCase(properties.getOrDefault("ENABLED", "false")),
                "false"),
            Result.row("STORAGE_PROVIDER", "String", properties.get("STORAGE_PROVIDER"), ""),
            Result.row(
                "STORAGE_ALLOWED_LOCATIONS",
                "List",
                properties.getOrDefault("STORAGE_ALLOWED_LOCATIONS", ""),
                "[]"),
            Result.row(
                "STORAGE_BLOCKED_LOCATIONS",
                "List",
                properties.getOrDefault("STORAGE_BLOCKED_LOCATIONS", ""),
                "[]"),
            Result.row("STORAGE_GCP_SERVICE_ACCOUNT", "String", SERVICE_ACCOUNT, "")));
  }
}
