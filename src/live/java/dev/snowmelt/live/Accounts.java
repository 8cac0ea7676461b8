package dev.snowmelt.live;

import com.google.api.client.http.javanet.NetHttpTransport;
import com.google.api.client.json.gson.GsonFactory;
import com.google.api.services.bigquery.Bigquery;
import com.google.auth.http.HttpCredentialsAdapter;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.cloud.firestore.Firestore;
import com.google.cloud.firestore.FirestoreOptions;
import com.google.cloud.storage.Storage;
import com.google.cloud.storage.StorageOptions;
import dev.snowmelt.app.GoogleAccount;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.snowflake.ProductAccess;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Makes the services' clients. As for the product, the environment may give other addresses than
 * the real ones, which is all that sets a run against the sandbox apart.
 */
record Accounts(Options options, Map<String, String> environment, GoogleAccount.Finder finder) {
  static Accounts of(Options options, Sandbox sandbox) throws IOException {
    Map<String, String> environment = sandbox.functionEnvironment();
    try (InputStream key =
        Files.newInputStream(Path.of(environment.get("GOOGLE_APPLICATION_CREDENTIALS")))) {
      GoogleCredentials credentials = ServiceAccountCredentials.fromStream(key);
      return new Accounts(options.in(sandbox), environment, () -> credentials);
    }
  }

  /** Whether any service is not the real one, so that the report must not say "live". */
  boolean standIns() {
    return Stream.of(
            "SNOWMELT_SNOWFLAKE_URL",
            "SNOWMELT_BIGQUERY_URL",
            "SNOWMELT_STORAGE_URL",
            "SNOWMELT_FIRESTORE_URL",
            "FIRESTORE_EMULATOR_HOST")
        .anyMatch(name -> setting(name).isPresent());
  }

  SnowflakeSql snowflake(Transfer transfer, Map<String, String> variables) {
    try {
      URI endpoint = setting("SNOWMELT_SNOWFLAKE_URL").map(URI::create).orElse(null);
      return new SnowflakeSql(ProductAccess.connect(transfer, endpoint, variables));
    } catch (SQLException e) {
      throw new SnowflakeSql.RefusedException(e);
    }
  }

  BigQuerySql bigQuery(String dataset) throws IOException {
    var credentials = new HttpCredentialsAdapter(credentials());
    var client =
        new Bigquery.Builder(
                new NetHttpTransport(),
                GsonFactory.getDefaultInstance(),
                request -> credentials.initialize(request.setReadTimeout(60_000)))
            .setApplicationName("snowmelt");
    setting("SNOWMELT_BIGQUERY_URL").ifPresent(client::setRootUrl);
    return new BigQuerySql(
        client.build(), options.get("--project"), options.get("--location"), dataset);
  }

  Storage storage() throws IOException {
    StorageOptions.Builder storage =
        StorageOptions.http().setProjectId(options.get("--project")).setCredentials(credentials());
    setting("SNOWMELT_STORAGE_URL").ifPresent(storage::setHost);
    return storage.build().getService();
  }

  Firestore firestore() throws IOException {
    FirestoreOptions.Builder firestore =
        FirestoreOptions.newBuilder()
            .setProjectId(options.get("--project"))
            .setDatabaseId(options.get("--firestore-database"))
            .setCredentials(credentials());
    setting("SNOWMELT_FIRESTORE_URL")
        .ifPresent(url -> firestore.setHost(URI.create(url).getAuthority()));
    setting("FIRESTORE_EMULATOR_HOST").ifPresent(firestore::setEmulatorHost);
    return firestore.build().getService();
  }

  private GoogleCredentials credentials() throws IOException {
    return finder.find().createScoped("https://www.googleapis.com/auth/cloud-platform");
  }

  private Optional<String> setting(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
  }
}
