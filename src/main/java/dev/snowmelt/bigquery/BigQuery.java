package dev.snowmelt.bigquery;

import com.google.api.client.json.gson.GsonFactory;
import com.google.api.services.bigquery.Bigquery;
import com.google.auth.Credentials;
import com.google.cloud.bigquery.BigQueryOptions;
import com.google.cloud.http.HttpTransportOptions;
import com.google.common.base.Suppliers;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.spi.Deadline;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Batch;
import java.net.URI;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * BigQuery, through the REST layer of Google's client. The layer above it cannot send If-Match or
 * list row access policies, drops table settings that it does not know, and hides a duplicate job
 * id.
 */
public final class BigQuery implements Destination {
  private static final int READ_TIMEOUT_MILLIS = 60_000;

  private final Supplier<Api> api;

  /**
   * Connects at the first use.
   *
   * @param identity the service account, which alone gets access to a new work dataset
   */
  public BigQuery(
      String project, Credentials credentials, String identity, @Nullable URI endpoint) {
    api =
        Suppliers.memoize(
            () -> {
              HttpTransportOptions transport =
                  HttpTransportOptions.newBuilder().setReadTimeout(READ_TIMEOUT_MILLIS).build();
              BigQueryOptions options =
                  BigQueryOptions.newBuilder()
                      .setProjectId(project)
                      .setCredentials(credentials)
                      .setTransportOptions(transport)
                      .build();
              var client =
                  new Bigquery.Builder(
                          transport.getHttpTransportFactory().create(),
                          GsonFactory.getDefaultInstance(),
                          transport.getHttpRequestInitializer(options))
                      .setApplicationName("snowmelt");
              Optional.ofNullable(endpoint).map(URI::toString).ifPresent(client::setRootUrl);
              return new Api(client.build(), project, identity);
            });
  }

  @Override
  public Session open(Transfer transfer, String runId, Deadline deadline) {
    return new BigQuerySession(api.get(), transfer, runId, deadline);
  }

  @Override
  public void discard(Batch batch) {
    WorkDataset.discard(api.get(), batch);
  }
}
