package dev.snowmelt.config;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import org.junit.jupiter.api.Test;

/** The reference page cannot drift from the parser. */
class ConfigurationPageTest {
  @Test
  void itsTableListsEveryParameterAsDeclared() throws IOException {
    // Parameters with the same description share a row.
    String table =
        Param.values().stream()
            .collect(
                groupingBy(
                    param -> "%s | %s".formatted(use(param), param.help()),
                    LinkedHashMap::new,
                    mapping(Param::key, joining("`, `"))))
            .entrySet()
            .stream()
            .map(row -> "| `%s` | %s |\n".formatted(row.getValue(), row.getKey()))
            .collect(joining("", "|---|---|---|\n", "\n"));

    assertThat(Files.readString(Path.of("docs", "configuration.md")).replace("\r", ""))
        .contains(table);
  }

  private static String use(Param<?> param) {
    return switch (param.use()) {
      case OPTIONAL -> param.fallback().isEmpty() ? "" : "`" + param.fallback() + "`";
      case REQUIRED, SECRET, IGNORED, REFUSED -> param.use().name().toLowerCase(Locale.ROOT);
    };
  }
}
