package dev.snowmelt.config;

import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** A transfer file's {@code params}, read by their declarations in {@link Param}. */
record Params(Fields fields) {
  Params {
    fields.allow(Param.values().stream().map(Param::key).toList());
    for (Param<?> param : Param.values()) {
      if (param.use() == Param.Use.REQUIRED) {
        fields.require(param.key());
      } else if (param.use() == Param.Use.REFUSED
          && !fields.text(param.key()).orElse("false").equalsIgnoreCase("false")) {
        fields.problem(param.key(), "is refused. " + param.help().replace("`", ""));
      }
    }
  }

  boolean has(Param<?> param) {
    return fields.has(param.key());
  }

  void problem(Param<?> param, String what) {
    fields.problem(param.key(), what);
  }

  /** The value given, or else the default. A wrong value is noted, and counts as not given. */
  <T> Optional<T> find(Param<T> param) {
    return param
        .type()
        .read(fields, param.key())
        .or(() -> param.type().read(Fields.of(param.key(), param.fallback()), param.key()));
  }

  /** The value of a parameter that has a default. */
  <T> T get(Param<T> param) {
    return find(param).orElseThrow();
  }

  /** The parameters that were given and may be shown. Call it once they are known to be valid. */
  Map<String, String> shown() {
    Map<String, String> shown = new TreeMap<>();
    for (Param<?> param : Param.values()) {
      if (param.use() != Param.Use.SECRET
          && param.use() != Param.Use.REFUSED
          && !param.equals(Param.PRICES)
          && has(param)) {
        shown.put(param.key(), String.join(";", fields.texts(param.key())));
      }
    }
    return shown;
  }

  /**
   * How a parameter's value is read.
   *
   * @param reader takes the params and a key. It notes a wrong value, and reads it as absent
   * @param bounds a sentence for the reference page, or empty
   */
  record Type<T>(BiFunction<Fields, String, Optional<T>> reader, String bounds) {
    static final Type<Boolean> FLAG = new Type<>(Fields::flag);
    static final Type<String> TEXT =
        new Type<String>(Fields::text)
            .refusing(Fields.PLACEHOLDER.asMatchPredicate(), Fields.PLACEHOLDER_ADVICE);
    static final Type<List<String>> TEXTS =
        new Type<>((fields, key) -> Optional.of(fields.texts(key)).filter(all -> fields.has(key)));
    static final Type<Identifier> NAME =
        text(Pattern.compile("\\P{Cc}{1,512}"), "a Snowflake name").map(Identifier::parse);
    static final Type<ColumnName> COLUMN =
        TEXT.refusing(
                name -> !ColumnName.allowed(name),
                "must be a name that BigQuery allows for a column, such as _synced_at.")
            .map(ColumnName::new);
    static final Type<Secret> INLINE_SECRET = new Type<>(Fields::verbatim).map(Secret.Inline::new);
    static final Type<Secret> SECRET_FILE =
        new Type<>(
            (fields, key) ->
                path(Pattern.compile("/\\P{Cc}{1,500}"), "an absolute path")
                    .read(fields, key)
                    .map(path -> new Secret.Mounted(key, path)));

    Type(BiFunction<Fields, String, Optional<T>> reader) {
      this(reader, "");
    }

    static Type<String> text(Pattern form, String expected) {
      return TEXT.refusing(form.asMatchPredicate().negate(), "must be " + expected + ".");
    }

    static Type<String> path(Pattern form, String expected) {
      Predicate<String> wrong = form.asMatchPredicate().negate();
      // JSON has made a control character of the backslash in a path such as schemas\trees.json.
      return TEXT.refusing(
              wrong.and(Pattern.compile("[\\\\\\p{Cc}]").asPredicate()),
              "has a backslash. Write " + expected + ", with / between its parts.")
          .refusing(wrong, "must be " + expected + ".");
    }

    static Type<Integer> number(int min, int max) {
      return new Type<>(
          (fields, key) -> fields.number(key, min, max), "From " + min + " to " + max + ".");
    }

    static Type<Long> atLeast(long min) {
      return new Type<>(
          (fields, key) -> fields.wholeNumber(key, min, 1L << 59), "At least " + min + ".");
    }

    static <E extends Enum<E>> Type<E> oneOf(E[] all) {
      return oneOf(List.of(all));
    }

    static <E extends Enum<E>> Type<E> oneOf(List<E> all) {
      return new Type<>((fields, key) -> fields.choice(key, all));
    }

    Optional<T> read(Fields fields, String key) {
      return reader.apply(fields, key);
    }

    <U> Type<U> map(Function<T, U> conversion) {
      return new Type<>((fields, key) -> read(fields, key).map(conversion), bounds);
    }

    private Type<T> refusing(Predicate<T> wrong, String problem) {
      return new Type<>(
          (fields, key) -> {
            Optional<T> value = read(fields, key);
            if (value.filter(wrong).isEmpty()) {
              return value;
            }
            fields.problem(key, problem);
            return Optional.empty();
          },
          bounds);
    }
  }
}
