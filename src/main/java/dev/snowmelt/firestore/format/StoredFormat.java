package dev.snowmelt.firestore.format;

import static dev.snowmelt.firestore.format.Values.ifSet;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.snowmelt.config.Call;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.report.StoredReport;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns what is stored into JSON text and back. A field that this release does not know is ignored.
 */
public final class StoredFormat {
  /** Raise it, and migrate the older form, whenever a release could misread another's documents. */
  public static final long VERSION = 3;

  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .addModule(new JavaTimeModule())
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .defaultPropertyInclusion(
              JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
          .withConfigOverride(
              List.class,
              list -> list.setSetterInfo(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY)))
          .withConfigOverride(
              Map.class, map -> map.setSetterInfo(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY)))
          .build();

  private record FingerprintsJson(String batch, String basis, Map<String, String> partitions) {}

  private record SummaryJson(
      String runId,
      String action,
      String state,
      Instant startedAt,
      long millis,
      int tables,
      int transferred,
      int failed,
      long rows,
      long bytesUnloaded,
      long bytesBilled,
      Values.@Nullable ErrorJson error,
      @Nullable Integer compared) {}

  private StoredFormat() {}

  public static void warmUp() {
    JSON.readerFor(TableJson.class);
    JSON.readerFor(TransferState.class);
  }

  public static String write(TableState state) {
    return text(TableJson.of(state));
  }

  public static String write(TransferState state) {
    return text(state);
  }

  public static String write(Fingerprints f) {
    return text(new FingerprintsJson(f.batch(), f.basis(), f.partitions()));
  }

  public static String write(RunSummary s) {
    return text(
        new SummaryJson(
            s.runId(),
            s.action().name(),
            s.state().name(),
            s.startedAt(),
            s.millis(),
            s.tables(),
            s.transferred(),
            s.failed(),
            s.rows(),
            s.bytesUnloaded(),
            s.bytesBilled(),
            ifSet(s.error(), Values.ErrorJson::of),
            s.compared()));
  }

  /** Reads a table's state, which was stored in this version at this time. */
  public static TableState table(String text, long version, Instant storedAt) throws IOException {
    if (version == VERSION) {
      return JSON.readValue(text, TableJson.class).read();
    }
    ObjectNode older = JSON.readValue(text, ObjectNode.class);
    return JSON.treeToValue(
            Format2.table(version == 1 ? Format1.table(older, storedAt) : older), TableJson.class)
        .read();
  }

  /** {@code workDigests} looks up what format 2 stored apart, by a request's key. */
  public static TransferState transfer(
      String text, long version, Function<String, Optional<String>> workDigests)
      throws IOException {
    ObjectNode state = JSON.readValue(text, ObjectNode.class);
    return JSON.treeToValue(
        version == VERSION ? state : Format2.transfer(state, workDigests), TransferState.class);
  }

  public static Fingerprints fingerprints(String text) throws IOException {
    FingerprintsJson json = JSON.readValue(text, FingerprintsJson.class);
    return new Fingerprints(json.batch(), json.basis(), json.partitions());
  }

  public static RunSummary summary(String text) throws IOException {
    SummaryJson s = JSON.readValue(text, SummaryJson.class);
    return new RunSummary(
        s.runId(),
        Call.Action.valueOf(s.action()),
        RunState.valueOf(s.state()),
        s.startedAt(),
        s.millis(),
        s.tables(),
        s.transferred(),
        s.failed(),
        s.rows(),
        s.bytesUnloaded(),
        s.bytesBilled(),
        ifSet(s.error(), Values.ErrorJson::read),
        s.compared());
  }

  public static StoredReport report(String text) throws IOException {
    return new StoredReport(JSON.readValue(text, ObjectNode.class));
  }

  private static String text(Object value) {
    try {
      return JSON.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }
}
