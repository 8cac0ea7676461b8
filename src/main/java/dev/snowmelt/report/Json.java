package dev.snowmelt.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.util.Optional;

/** JSON as callers and logs get it: on one line, with nothing empty. */
public final class Json {
  private static final ObjectMapper MAPPER =
      new ObjectMapper()
          .registerModule(new JavaTimeModule())
          .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false)
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .setDefaultPropertyInclusion(
              JsonInclude.Value.construct(
                  JsonInclude.Include.NON_EMPTY, JsonInclude.Include.ALWAYS));

  private Json() {}

  public static void warmUp() {
    MAPPER.writerFor(Report.class);
    MAPPER.writerFor(TableReport.class);
  }

  public static String write(Object value) {
    return write(MAPPER.writer(), value);
  }

  private static String write(ObjectWriter writer, Object value) {
    try {
      return writer.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }

  /** With everything else escaped, so that no console encoding can spoil a name. */
  public static String ascii(Object value) {
    return write(MAPPER.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII), value);
  }

  /** Empty if the value is absent, or has a form that this release does not know. */
  static <T> Optional<T> read(JsonNode value, Class<T> type) {
    try {
      return Optional.ofNullable(value.isMissingNode() ? null : MAPPER.treeToValue(value, type));
    } catch (JsonProcessingException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  public static ObjectNode tree(Object value) {
    return MAPPER.valueToTree(value);
  }
}
