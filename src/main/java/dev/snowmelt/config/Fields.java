package dev.snowmelt.config;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.collect.ContiguousSet;
import com.google.common.collect.Lists;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Spelling;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * A JSON object that a person wrote. Keys match in any case, with or without underscores; booleans
 * and numbers may be quoted; a blank value is an absent one. A wrong value is noted with its place
 * and read as absent, so that one pass finds every problem.
 */
public final class Fields {
  /** Text with a variable of a shell or a template, outside the quotes of a Snowflake name. */
  public static final Pattern PLACEHOLDER =
      Pattern.compile("(?s)[^\"]*(\\$\\{|\\{\\{).*|\\$[A-Za-z_]\\w*");

  static final String PLACEHOLDER_ADVICE =
      "has a variable that was never filled in. Snowmelt expands none: write the value itself.";

  private static final int MAX_DEPTH = 20;

  /** A schema file of 16 MiB has fewer, and a tree of this many fits the function's heap. */
  private static final int MAX_TOKENS = 3_000_000;

  private static final int MAX_KEYS = 1000;
  private static final int MAX_PROBLEMS = 1000;
  private static final Pattern WHOLE_NUMBER =
      Pattern.compile("-?\\d{1,18}(\\.0+)?|\\d(\\.\\d)?[eE]\\+?(1[0-7]|[1-9])");
  private static final ObjectMapper JSON =
      new ObjectMapper(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxNestingDepth(MAX_DEPTH)
                          .maxNameLength(1000)
                          .maxTokenCount(MAX_TOKENS)
                          .build())
                  .build())
          .enable(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final JsonNode json;
  private final String place;
  private final List<String> problems;
  private final Map<String, JsonNode> values = new HashMap<>();
  private final List<String> keys = new ArrayList<>();

  private Fields(JsonNode node, String place, List<String> problems) {
    this.json = node;
    this.place = place;
    this.problems = problems;
    if (node.isObject() && node.size() > MAX_KEYS) {
      throw new InvalidInputException(place + "* has more than " + MAX_KEYS + " keys.");
    }
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      keys.add(field.getKey());
      if (values.put(fold(field.getKey()), field.getValue()) != null) {
        problem(field.getKey(), "is given twice.");
      }
    }
  }

  /**
   * Parses a document in any encoding that JSON allows.
   *
   * @param problems receives what the later reads find
   * @throws InvalidInputException if it is no JSON object. The parser's own text is withheld, since
   *     it quotes the document, secrets included.
   */
  public static Fields parse(String name, byte[] bytes, int maxBytes, List<String> problems) {
    if (bytes.length > maxBytes) {
      throw new InvalidInputException(
          name + " is larger than the limit of " + maxBytes + " bytes.");
    }
    try {
      JsonNode root = JSON.readTree(bytes);
      if (!root.isObject()) {
        throw new InvalidInputException(name + " must hold one JSON object.");
      }
      return new Fields(root, name + ": ", problems);
    } catch (StreamConstraintsException e) {
      throw new InvalidInputException(
          name
              + " is nested deeper than "
              + MAX_DEPTH
              + " levels, has an overlong key or number, or has more than "
              + MAX_TOKENS
              + " keys, values and brackets.");
    } catch (MismatchedInputException e) {
      throw new InvalidInputException(
          name + " repeats a key, or goes on after its closing brace," + where(e) + ".");
    } catch (JsonProcessingException e) {
      throw new InvalidInputException(
          name
              + " is not valid JSON"
              + where(e)
              + ". Look there for a comment, a missing or extra comma, quote or backslash, a line"
              + " break inside quotes, or text not saved as UTF-8.");
    } catch (IOException e) {
      throw new InvalidInputException(name + " is not Unicode text: save it as UTF-8.");
    }
  }

  /** An object with one text. */
  static Fields of(String key, String text) {
    return new Fields(JSON.createObjectNode().put(key, text), "", new ArrayList<>());
  }

  /**
   * Whether a JSON document of any shape gives one of these keys a value, at any depth.
   *
   * @throws IOException if it is not JSON. The message may quote the document.
   */
  public static boolean givesAny(Path document, Collection<String> keys) throws IOException {
    List<String> folded = keys.stream().map(Fields::fold).toList();
    try (JsonParser parser = new JsonFactory().createParser(document.toFile())) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token.isScalarValue()
            && token != JsonToken.VALUE_NULL
            && folded.contains(fold(StringUtils.defaultString(parser.currentName())))
            && !parser.getText().isBlank()) {
          return true;
        }
      }
      return false;
    }
  }

  private static String where(JsonProcessingException e) {
    JsonLocation at = e.getLocation();
    return at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
  }

  private static String fold(String word) {
    return word.strip().replace("_", "").toLowerCase(Locale.ROOT);
  }

  /**
   * Notes a problem. Once there are very many, it ends the reading with {@link
   * InvalidInputException}.
   */
  public void problem(String key, String what) {
    if (problems.size() >= MAX_PROBLEMS) {
      throw new InvalidInputException(problems);
    }
    problems.add(place + key + " " + what);
  }

  /** Notes each key that is not among these, with the nearest right one. */
  public Fields allow(Collection<String> allowed) {
    List<String> folded = allowed.stream().map(Fields::fold).toList();
    for (String key : keys) {
      if (!folded.contains(fold(key))) {
        String hint = problems.size() < 100 ? Spelling.hint(key, allowed) : "";
        problem(StringUtils.abbreviate(key, 80), "is unknown." + hint);
      }
    }
    return this;
  }

  public Fields allow(String... allowed) {
    return allow(List.of(allowed));
  }

  public boolean has(String key) {
    JsonNode node = node(key);
    return !node.isMissingNode()
        && !node.isNull()
        && !(node.isTextual() && node.asText().isBlank());
  }

  private JsonNode node(String key) {
    return values.getOrDefault(fold(key), MissingNode.getInstance());
  }

  /** The value as written, for names and secrets, in which spaces count. */
  public Optional<String> verbatim(String key) {
    if (node(key).isContainerNode()) {
      problem(key, "must be a single value.");
      return Optional.empty();
    }
    return has(key) ? Optional.of(node(key).asText()) : Optional.empty();
  }

  public Optional<String> text(String key) {
    return verbatim(key).map(String::strip);
  }

  /** Notes a missing value. */
  public void require(String key) {
    if (!has(key)) {
      problem(key, "is required.");
    }
  }

  public Optional<String> text(String key, Pattern form, String expected) {
    return text(key).flatMap(text -> check(key, text, form.matcher(text).matches(), expected));
  }

  public Optional<Boolean> flag(String key) {
    return text(key)
        .map(Fields::fold)
        .flatMap(text -> check(key, text, text.matches("true|false"), "true or false"))
        .map(Boolean::valueOf);
  }

  public Optional<Integer> number(String key, int min, int max) {
    return wholeNumber(key, min, max).map(Long::intValue);
  }

  public Optional<Long> wholeNumber(String key, long min, long max) {
    String expected = "a whole number from " + min + " to " + max;
    return text(key, WHOLE_NUMBER, expected)
        .map(text -> new BigDecimal(text).longValue())
        .flatMap(number -> check(key, number, min <= number && number <= max, expected));
  }

  private <T> Optional<T> check(String key, T value, boolean right, String expected) {
    if (!right) {
      problem(key, "must be " + expected + ".");
    }
    return right ? Optional.of(value) : Optional.empty();
  }

  public <E extends Enum<E>> Optional<E> choice(String key, Class<E> type) {
    return choice(key, List.of(type.getEnumConstants()));
  }

  public <E extends Enum<E>> Optional<E> choice(String key, List<E> all) {
    return text(key).flatMap(text -> constant(key, text, all));
  }

  public <E extends Enum<E>> Optional<E> constant(String key, String text, List<E> all) {
    Optional<E> found = all.stream().filter(e -> fold(e.name()).equals(fold(text))).findFirst();
    if (found.isEmpty()) {
      String shown = StringUtils.abbreviate(text, 40);
      problem(key, "is " + shown + ", which is none of " + all + "." + Spelling.hint(text, all));
    }
    return found;
  }

  /** A list of texts; a single text is a list of one. */
  public List<String> texts(String key) {
    if (!node(key).isArray()) {
      return verbatim(key).stream().toList();
    }
    if (!node(key).valueStream().allMatch(JsonNode::isTextual)) {
      problem(key, "must be a list of texts.");
    }
    return node(key).valueStream().filter(JsonNode::isTextual).map(JsonNode::asText).toList();
  }

  /** Whether the key is there, even with a blank or null value. */
  public boolean mentions(String key) {
    return !node(key).isMissingNode();
  }

  /** A list of texts, numbers or booleans, as written; a single one is a list of one. */
  public List<String> values(String key) {
    List<JsonNode> values =
        node(key).isArray() ? node(key).valueStream().toList() : List.of(node(key));
    if (values.isEmpty()
        || !values.stream().allMatch(value -> value.isValueNode() && !value.isNull())) {
      problem(key, "must be one or more texts, numbers or booleans. NULL passes no condition.");
    }
    return values.stream().map(JsonNode::asText).toList();
  }

  /** The same, where one text could be mistaken for a list of several. */
  public List<String> alternatives(String key) {
    if (node(key).isTextual() && StringUtils.containsAny(node(key).asText(), ",;")) {
      problem(
          key,
          "could be one value or several: write it as a list, as in [\"a\", \"b\"], and a date as 2026-03-01.");
    }
    return values(key);
  }

  /** A nested object, empty if it is absent. */
  public Fields object(String key) {
    if (has(key) && !node(key).isObject()) {
      problem(key, "must be a JSON object.");
    }
    return new Fields(node(key), place + key + ".", problems);
  }

  /** A list of objects, each made only as it is read, since there may be a million. */
  public List<Fields> objects(String key) {
    JsonNode list = node(key);
    if (has(key) && !(list.isArray() && list.valueStream().allMatch(JsonNode::isObject))) {
      problem(key, "must be a list of JSON objects.");
      return List.of();
    }
    return Lists.transform(
        ContiguousSet.closedOpen(0, list.size()).asList(),
        i -> new Fields(list.get(i), place + key + "[" + i + "].", problems));
  }

  JsonNode json() {
    return json;
  }

  /** Sets a value in the document, under the key as its author spelled it. */
  private void set(String key, JsonNode value) {
    ((ObjectNode) json)
        .set(
            keys.stream()
                .filter(written -> fold(written).equals(fold(key)))
                .findFirst()
                .orElse(key),
            value);
    values.put(fold(key), value);
  }

  Fields put(String key, String text) {
    set(key, TextNode.valueOf(text));
    return this;
  }

  /** The list under this key, to add to. It is made if there is none. */
  ArrayNode list(String key) {
    if (!node(key).isArray()) {
      set(key, JSON.valueToTree(texts(key)));
    }
    return (ArrayNode) node(key);
  }

  /** Adds to a list an entry for what Snowflake names so. */
  Fields add(String key, Identifier name) {
    return new Fields(list(key).addObject().put("originalName", name.text()), place, problems);
  }
}
