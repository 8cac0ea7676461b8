package dev.snowmelt.firestore.format;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The small values that several stored records hold, and how fields are converted. */
final class Values {
  private Values() {}

  static <T, R> List<R> each(Collection<T> values, Function<T, R> convert) {
    return values.stream().map(convert).toList();
  }

  static <T, R> @Nullable R ifSet(@Nullable T value, Function<T, R> convert) {
    return value == null ? null : convert.apply(value);
  }

  static TableId tableId(@Nullable String schema, String name) {
    return new TableId(ifSet(schema, Identifier::new), new Identifier(requireNonNull(name)));
  }

  record ErrorJson(String code, String message) {
    static ErrorJson of(ErrorInfo error) {
      return new ErrorJson(error.code().name(), error.message());
    }

    ErrorInfo read() {
      return new ErrorInfo(ErrorCode.named(code), message);
    }
  }

  record WatermarkJson(
      String origin,
      SourceJson source,
      Instant instant,
      @Nullable String token,
      @Nullable Long rows) {
    static WatermarkJson of(Watermark mark) {
      SourceTable table = mark.source();
      var source =
          new SourceJson(
              ifSet(table.id().schema(), Identifier::text),
              table.id().name().text(),
              table.version(),
              table.kind().name(),
              table.retentionDays(),
              table.tracking());
      return new WatermarkJson(mark.origin(), source, mark.instant(), mark.token(), mark.rows());
    }

    Watermark read() {
      var table =
          new SourceTable(
              tableId(source.schema(), source.name()),
              requireNonNull(source.version()),
              SourceTable.Kind.valueOf(source.kind()),
              source.retentionDays(),
              source.tracking());
      return new Watermark(requireNonNull(origin), table, requireNonNull(instant), token, rows);
    }
  }

  record SourceJson(
      @Nullable String schema,
      String name,
      String version,
      String kind,
      int retentionDays,
      boolean tracking) {}

  record RowsJson(long inserted, long updated, long deleted) {
    static RowsJson of(Tally.Rows rows) {
      return new RowsJson(rows.inserted(), rows.updated(), rows.deleted());
    }

    Tally.Rows read() {
      return new Tally.Rows(inserted, updated, deleted);
    }
  }

  record FullCopyJson(String reason) {
    static FullCopyJson of(FullCopyReason reason) {
      return new FullCopyJson(reason.name());
    }

    FullCopyReason read() {
      return FullCopyReason.valueOf(reason);
    }
  }
}
