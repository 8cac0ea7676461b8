package dev.snowmelt.firestore.format;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.MutableConfigOverride;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.report.StoredReport;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TableId;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Turns what is stored into JSON text and back. A field that this release does not know is ignored.
 */
public final class StoredFormat {
  /** Raise it, and migrate the older form, whenever a release could misread another's documents. */
  public static final long VERSION = 4;

  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .addModule(new JavaTimeModule())
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .defaultPropertyInclusion(
              JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
          .withConfigOverride(List.class, StoredFormat::emptyIfAbsent)
          .withConfigOverride(Set.class, StoredFormat::emptyIfAbsent)
          .withConfigOverride(Map.class, StoredFormat::emptyIfAbsent)
          .addMixIn(TableId.class, InParts.class)
          .addMixIn(DatasetName.class, InParts.class)
          .addMixIn(Step.class, NamedStep.class)
          .addMixIn(Scope.class, NamedScope.class)
          .addMixIn(Partitioning.class, KnownByItsFields.class)
          .build();

  /** Reports give these names as one text, which could not always be split again. */
  private abstract static class InParts {
    @JsonValue(false)
    abstract String text();

    @JsonValue(false)
    @Override
    public abstract String toString();
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "is")
  @JsonSubTypes({
    @JsonSubTypes.Type(value = Step.Starting.class, name = "starting"),
    @JsonSubTypes.Type(value = Step.Profiling.class, name = "profiling"),
    @JsonSubTypes.Type(value = Step.Measuring.class, name = "measuring"),
    @JsonSubTypes.Type(value = Step.Fingerprinting.class, name = "fingerprinting"),
    @JsonSubTypes.Type(value = Step.CheckingKeys.class, name = "checkingKeys"),
    @JsonSubTypes.Type(value = Step.Unloading.class, name = "unloading"),
    @JsonSubTypes.Type(value = Step.Rechecking.class, name = "rechecking"),
    @JsonSubTypes.Type(value = Step.Loading.class, name = "loading"),
    @JsonSubTypes.Type(value = Step.Applying.class, name = "applying")
  })
  private interface NamedStep {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "moves")
  @JsonSubTypes({
    @JsonSubTypes.Type(value = Scope.Changes.class, name = "changes"),
    @JsonSubTypes.Type(value = Scope.EveryRow.class, name = "everyRow"),
    @JsonSubTypes.Type(value = Scope.EveryRange.class, name = "everyRange"),
    @JsonSubTypes.Type(value = Scope.SomeRanges.class, name = "someRanges"),
    @JsonSubTypes.Type(value = Scope.NoRange.class, name = "noRange")
  })
  private interface NamedScope {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.DEDUCTION)
  @JsonSubTypes({
    @JsonSubTypes.Type(Partitioning.ByTime.class),
    @JsonSubTypes.Type(Partitioning.ByNumber.class)
  })
  private interface KnownByItsFields {}

  private StoredFormat() {}

  private static void emptyIfAbsent(MutableConfigOverride type) {
    type.setSetterInfo(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY));
  }

  public static void warmUp() {
    JSON.readerFor(TableState.class);
    JSON.readerFor(TransferState.class);
  }

  public static String write(Record stored) {
    try {
      return JSON.writeValueAsString(stored);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }

  static <T> T read(JsonNode tree, Class<T> type) throws IOException {
    return JSON.treeToValue(tree, type);
  }

  static JsonNode tree(Record stored) {
    return JSON.valueToTree(stored);
  }

  /** Reads a table's state, which was stored in this version at this time. */
  public static TableState table(String text, long version, Instant storedAt) throws IOException {
    if (version == VERSION) {
      return JSON.readValue(text, TableState.class);
    }
    ObjectNode older = JSON.readValue(text, ObjectNode.class);
    older = version <= 1 ? Format1.table(older, storedAt) : older;
    older = version <= 2 ? Format2.table(older) : older;
    return JSON.treeToValue(Format3.table(older, storedAt), TableState.class);
  }

  /** {@code workDigests} looks up what format 2 stored apart, by a request's key. */
  public static TransferState transfer(
      String text, long version, Function<String, Optional<String>> workDigests)
      throws IOException {
    ObjectNode state = JSON.readValue(text, ObjectNode.class);
    state = version <= 2 ? Format2.transfer(state, workDigests) : state;
    return JSON.treeToValue(version <= 3 ? Format3.transfer(state) : state, TransferState.class);
  }

  public static Fingerprints fingerprints(String text, long version) throws IOException {
    return version == VERSION
        ? JSON.readValue(text, Fingerprints.class)
        : JSON.treeToValue(
            Format3.fingerprints(JSON.readValue(text, ObjectNode.class)), Fingerprints.class);
  }

  public static RunSummary summary(String text) throws IOException {
    return JSON.readValue(text, RunSummary.class);
  }

  public static StoredReport report(String text) throws IOException {
    return new StoredReport(JSON.readValue(text, ObjectNode.class));
  }
}
