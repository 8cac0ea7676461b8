package dev.snowmelt.config;

import dev.snowmelt.table.Identifier;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** A transfer file's {@code params}, read by their declarations in {@link Param}. */
record Params(Fields fields) {
  private static final Pattern NAME = Pattern.compile("\\P{Cc}{1,512}");

  Params {
    fields.allow(Arrays.stream(Param.values()).map(Param::key).toList());
    for (Param param : Param.values()) {
      if (param.use() == Param.Use.REQUIRED) {
        fields.require(param.key());
      } else if (param.use() == Param.Use.REFUSED
          && !fields.text(param.key()).orElse("false").equalsIgnoreCase("false")) {
        fields.problem(param.key(), "is refused. " + param.help().replace("`", ""));
      }
    }
  }

  boolean has(Param param) {
    return fields.has(param.key());
  }

  void problem(Param param, String what) {
    fields.problem(param.key(), what);
  }

  Optional<String> text(Param param) {
    return fields.text(param.key()).or(() -> fallback(param));
  }

  Optional<String> text(Param param, Pattern form, String expected) {
    return fields.text(param.key(), form, expected);
  }

  Optional<Identifier> name(Param param) {
    return text(param, NAME, "a Snowflake name").map(Identifier::parse);
  }

  boolean flag(Param param) {
    return fields.flag(param.key()).orElse(Boolean.valueOf(param.fallback()));
  }

  Optional<Integer> number(Param param, int min, int max) {
    return fields.number(param.key(), min, max).or(() -> fallback(param).map(Integer::valueOf));
  }

  <E extends Enum<E>> Optional<E> choice(Param param, Class<E> type) {
    return fields
        .choice(param.key(), type)
        .or(() -> fallback(param).map(name -> Enum.valueOf(type, name)));
  }

  /** The secret in the file that a parameter names. */
  Optional<Secret> mounted(Param file) {
    return text(file, Pattern.compile("/\\P{Cc}{1,500}"), "an absolute path")
        .map(path -> new Secret.Mounted(file, path));
  }

  private static Optional<String> fallback(Param param) {
    return Optional.of(param.fallback()).filter(text -> !text.isEmpty());
  }

  /** The parameters that were given and may be shown. Call it once they are known to be valid. */
  Map<String, String> shown() {
    Map<String, String> shown = new TreeMap<>();
    for (Param param : Param.values()) {
      if (param.use() != Param.Use.SECRET
          && param.use() != Param.Use.REFUSED
          && param != Param.PRICES
          && has(param)) {
        shown.put(param.key(), String.join(";", fields.texts(param.key())));
      }
    }
    return shown;
  }
}
