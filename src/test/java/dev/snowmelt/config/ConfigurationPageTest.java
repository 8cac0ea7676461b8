package dev.snowmelt.config;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;

/** The reference page cannot drift from the parser. */
class ConfigurationPageTest {
  @Test
  void itsTableListsEveryParameterAsDeclared() throws IOException {
    String table =
        Param.values().stream()
            .map(param -> "| `%s` | %s | %s |\n".formatted(param.key(), use(param), param.help()))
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
