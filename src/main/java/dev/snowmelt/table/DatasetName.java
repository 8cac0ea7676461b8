package dev.snowmelt.table;

import static com.google.common.base.Preconditions.checkArgument;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A BigQuery dataset. Neither part can hold a backtick or a backslash.
 *
 * @param project null for the project that the function runs in
 */
public record DatasetName(@Nullable String project, String id) {
  public static final Pattern ID = Pattern.compile("\\w{1,1024}");
  public static final Pattern PROJECT = Pattern.compile("([a-z0-9.-]{1,63}:)?[a-z][a-z0-9-]{0,62}");

  public DatasetName {
    checkArgument(ID.matcher(id).matches(), "not a BigQuery dataset: %s", id);
    checkArgument(
        project == null || PROJECT.matcher(project).matches(), "not a project: %s", project);
  }

  /** Whether BigQuery leaves it out of the console and of INFORMATION_SCHEMA. */
  public boolean hidden() {
    return id.startsWith("_");
  }

  @JsonValue
  @Override
  public String toString() {
    return project == null ? id : project + "." + id;
  }
}
