package dev.snowmelt.firestore;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.cloud.Timestamp;
import com.google.cloud.firestore.Blob;
import com.google.cloud.firestore.DocumentSnapshot;
import com.google.common.base.Utf8;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.firestore.format.StoredFormat;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.Report;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The fields of the documents. Each has a few plain ones and its substance as JSON text, which
 * keeps times exact and a wide table's thousands of values out of Firestore's indexes. Long text is
 * stored as gzip, so that it fits a document's 1 MiB.
 */
final class Documents {
  static final String VERSION = "formatVersion";
  static final String WRITE_ID = "writeId";
  static final String STATE = "state";
  static final String SUMMARY = "summary";
  static final String REPORT = "report";
  static final String STARTED_AT = "startedAt";
  static final String WORK = "workDigest";

  private static final Duration HISTORY = Duration.ofDays(90);
  private static final int MAX_PLAIN_BYTES = 100_000;
  private static final int MAX_REPORT_BYTES = 800_000;

  /** Reads the JSON text of a field. */
  interface Parser<T> {
    T parse(String text) throws IOException;
  }

  private Documents() {}

  /** Readable, yet legal and distinct whatever the table is called. It must never change. */
  static String id(TableId table) {
    return StringUtils.left(table.text().replaceAll("[^A-Za-z0-9_-]", "_"), 60)
        + "-"
        + table.digest(20);
  }

  /** {@code writeId} lets a writer whose reply was lost recognise its own write. */
  static Map<String, Object> table(TableState state, String writeId) {
    return Map.of(
        VERSION,
        StoredFormat.VERSION,
        WRITE_ID,
        writeId,
        "table",
        state.table().text(),
        STATE,
        packed(StoredFormat.write(state)));
  }

  static Map<String, Object> transfer(TransferState state, String writeId) {
    return Map.of(
        VERSION, StoredFormat.VERSION, WRITE_ID, writeId, STATE, packed(StoredFormat.write(state)));
  }

  static Map<String, Object> fingerprints(Fingerprints fingerprints) {
    return Map.of(VERSION, StoredFormat.VERSION, STATE, packed(StoredFormat.write(fingerprints)));
  }

  static Map<String, Object> run(StateStore.FinishedRun run) {
    Map<String, Object> fields = expiring(run.summary().startedAt(), HISTORY);
    fields.put(SUMMARY, StoredFormat.write(run.summary()));
    fields.put(REPORT, report(run.report()));
    return fields;
  }

  static Map<String, Object> outcome(StateStore.Outcome outcome) {
    Map<String, Object> fields = expiring(outcome.at(), StateStore.OUTCOMES_LAST);
    fields.put(WORK, outcome.workDigest());
    if (outcome.reply() instanceof Report report) {
      fields.put(REPORT, report(report));
    }
    return fields;
  }

  private static Map<String, Object> expiring(Instant from, Duration life) {
    return new HashMap<>(
        Map.of(
            VERSION,
            StoredFormat.VERSION,
            STARTED_AT,
            timestamp(from),
            "expiresAt",
            timestamp(from.plus(life))));
  }

  private static Object report(Report report) {
    for (int most = report.tables().size(); ; most /= 2) {
      Object packed = packed(Json.write(report.abridged(most)));
      if (size(packed) <= MAX_REPORT_BYTES || most == 0) {
        return packed;
      }
    }
  }

  private static Object packed(String text) {
    byte[] plain = text.getBytes(UTF_8);
    if (plain.length <= MAX_PLAIN_BYTES) {
      return text;
    }
    var bytes = new ByteArrayOutputStream();
    try (var gzip = new GZIPOutputStream(bytes)) {
      gzip.write(plain);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Blob.fromBytes(bytes.toByteArray());
  }

  static int size(@Nullable Object packed) {
    return packed instanceof Blob blob
        ? blob.toByteString().size()
        : Utf8.encodedLength(String.valueOf(packed));
  }

  static <T> T read(DocumentSnapshot document, String field, Parser<T> parser) {
    version(document);
    try {
      return parser.parse(
          document.get(field) instanceof Blob blob
              ? new String(
                  new GZIPInputStream(blob.toByteString().newInput()).readAllBytes(), UTF_8)
              : String.valueOf(document.get(field)));
    } catch (SnowmeltException | OutOfTimeException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw ErrorCode.STATE_UNREADABLE.exception(
          "The Firestore document %s is damaged. Delete it; a table whose state is lost is copied in full.",
          document.getReference().getPath());
    }
  }

  /** The document's format version, which must not be newer than this release's. */
  @CanIgnoreReturnValue
  static long version(DocumentSnapshot document) {
    long version = document.get(VERSION) instanceof Number number ? number.longValue() : 1;
    if (version > StoredFormat.VERSION) {
      throw ErrorCode.STATE_UNREADABLE.exception(
          "The Firestore document %s has format version %s, and this release reads up to version %s. Deploy the release that wrote it, or a later one.",
          document.getReference().getPath(), version, StoredFormat.VERSION);
    }
    return version;
  }

  static Timestamp timestamp(Instant instant) {
    return Timestamp.ofTimeSecondsAndNanos(instant.getEpochSecond(), instant.getNano());
  }

  static Instant instant(@Nullable Timestamp timestamp) {
    return Instant.ofEpochSecond(requireNonNull(timestamp).getSeconds(), timestamp.getNanos());
  }
}
