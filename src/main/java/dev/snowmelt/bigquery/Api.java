package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.client.googleapis.json.GoogleJsonError;
import com.google.api.client.googleapis.json.GoogleJsonResponseException;
import com.google.api.services.bigquery.Bigquery;
import com.google.api.services.bigquery.BigqueryRequest;
import com.google.api.services.bigquery.model.Dataset;
import com.google.api.services.bigquery.model.DatasetReference;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableList;
import com.google.api.services.bigquery.model.TableReference;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.Retry;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.table.DatasetName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * BigQuery's requests, retried and with their errors put in our terms. Every request here is safe
 * to repeat: it reads, deletes, names its own id or carries a precondition.
 */
public record Api(Bigquery client, String project, String identity) {
  static final int NOT_FOUND = 404;
  static final int DUPLICATE = 409;
  private static final int MOVED = 412;

  /** Makes a request. */
  interface Request<T> {
    BigqueryRequest<T> of(Bigquery client) throws IOException;
  }

  <T> T send(Request<T> request) {
    return unless(Set.of(), request).orElseThrow();
  }

  /** The reply; empty if there is none, or if its status is one of these. */
  <T> Optional<T> unless(Set<Integer> statuses, Request<T> request) {
    return Retry.request(
        () -> {
          try {
            return Optional.ofNullable(request.of(client).execute());
          } catch (GoogleJsonResponseException e) {
            if (statuses.contains(e.getStatusCode())) {
              return Optional.empty();
            }
            Optional<GoogleJsonError> details = Optional.ofNullable(e.getDetails());
            String reason =
                details
                    .map(GoogleJsonError::getErrors)
                    .flatMap(errors -> errors.stream().findFirst())
                    .map(GoogleJsonError.ErrorInfo::getReason)
                    .orElse("");
            throw errors()
                .ofRequest(
                    e.getStatusCode(),
                    reason,
                    details.map(GoogleJsonError::getMessage).orElse("HTTP " + e.getStatusCode()));
          } catch (IOException e) {
            throw ErrorCode.UNAVAILABLE.exception("BigQuery could not be reached: %s", e);
          }
        });
  }

  Errors errors() {
    return new Errors(project, identity);
  }

  private String projectOf(DatasetName dataset) {
    return requireNonNullElse(dataset.project(), project);
  }

  /** How much of a dataset to read. Its access list may take a further permission. */
  enum DatasetView {
    METADATA,
    FULL
  }

  /** BigQuery may deny a missing dataset to a caller who cannot see all of the project's. */
  Optional<Dataset> dataset(DatasetName name, DatasetView view) {
    try {
      return unless(
          Set.of(NOT_FOUND),
          api -> api.datasets().get(projectOf(name), name.id()).setDatasetView(view.name()));
    } catch (TransferException e) {
      throw e.code() == ErrorCode.PERMISSION_DENIED
          ? new TransferException(e.error().and(errors().grantToSeeMissing(projectOf(name))))
          : e;
    }
  }

  /** Creates a dataset with these settings, unless it exists. */
  void create(DatasetName name, Dataset settings) {
    settings.setDatasetReference(
        new DatasetReference().setProjectId(projectOf(name)).setDatasetId(name.id()));
    unless(Set.of(DUPLICATE), api -> api.datasets().insert(projectOf(name), settings));
  }

  TableReference reference(DatasetName dataset, String table) {
    return new TableReference()
        .setProjectId(projectOf(dataset))
        .setDatasetId(dataset.id())
        .setTableId(table);
  }

  Optional<Table> table(TableReference at) {
    return unless(
        Set.of(NOT_FOUND),
        api -> api.tables().get(at.getProjectId(), at.getDatasetId(), at.getTableId()));
  }

  /** Empty if the table exists already. */
  Optional<Table> create(Table table) {
    return unless(
        Set.of(DUPLICATE),
        api ->
            api.tables()
                .insert(
                    table.getTableReference().getProjectId(),
                    table.getTableReference().getDatasetId(),
                    table));
  }

  /** Changes a table that is still as it was read; empty if it is not. */
  Optional<Table> patch(Table read, Table changes) {
    TableReference at = read.getTableReference();
    return unless(
        Set.of(MOVED, NOT_FOUND),
        api -> {
          var request =
              api.tables().patch(at.getProjectId(), at.getDatasetId(), at.getTableId(), changes);
          request.getRequestHeaders().setIfMatch(read.getEtag());
          return request;
        });
  }

  void delete(TableReference at) {
    unless(
        Set.of(NOT_FOUND),
        api -> api.tables().delete(at.getProjectId(), at.getDatasetId(), at.getTableId()));
  }

  /** Empty, too, if the dataset does not exist. */
  List<TableList.Tables> tables(DatasetName dataset) {
    return pages(
        token ->
            unless(
                    Set.of(NOT_FOUND),
                    api ->
                        api.tables()
                            .list(projectOf(dataset), dataset.id())
                            .setMaxResults(1000L)
                            .setPageToken(token))
                .orElseGet(TableList::new),
        TableList::getTables,
        TableList::getNextPageToken);
  }

  /** All items of a paged list. */
  static <P, T> List<T> pages(
      Function<@Nullable String, P> fetch,
      Function<P, @Nullable List<T>> items,
      Function<P, @Nullable String> next) {
    List<T> all = new ArrayList<>();
    String token = null;
    do {
      P page = fetch.apply(token);
      all.addAll(requireNonNullElse(items.apply(page), List.of()));
      token = next.apply(page);
    } while (StringUtils.isNotEmpty(token));
    return all;
  }
}
