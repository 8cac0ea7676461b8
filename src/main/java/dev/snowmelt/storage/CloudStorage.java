package dev.snowmelt.storage;

import static java.util.stream.Collectors.joining;

import com.google.api.gax.retrying.RetrySettings;
import com.google.auth.Credentials;
import com.google.cloud.storage.Blob;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.Bucket;
import com.google.cloud.storage.Storage;
import com.google.cloud.storage.StorageException;
import com.google.cloud.storage.StorageOptions;
import com.google.common.base.Suppliers;
import com.google.common.collect.Lists;
import dev.snowmelt.config.GcsPath;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.IamMember;
import dev.snowmelt.error.Retry;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.report.Finding;
import dev.snowmelt.spi.Staging;
import dev.snowmelt.state.Batch;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Cloud Storage: lists and deletes staged files, and reads transfer files. */
public final class CloudStorage implements Staging {
  private static final List<String> NEEDED =
      List.of(
          "storage.buckets.get",
          "storage.objects.get",
          "storage.objects.list",
          "storage.objects.delete");

  /** The most that one batch request may hold. */
  private static final int DELETES_PER_REQUEST = 100;

  private final Supplier<Storage> storage;
  private final String identity;

  /**
   * Connects at the first use, which most idle runs never reach.
   *
   * @param identity the service account, for messages
   */
  public CloudStorage(
      String project, Credentials credentials, String identity, @Nullable URI endpoint) {
    this.identity = identity;
    RetrySettings retries =
        StorageOptions.getDefaultRetrySettings().toBuilder()
            .setInitialRetryDelayDuration(Duration.ofMillis(200))
            .build();
    storage =
        Suppliers.memoize(
            () -> {
              StorageOptions.Builder options =
                  StorageOptions.http()
                      .setProjectId(project)
                      .setCredentials(credentials)
                      .setRetrySettings(retries);
              Optional.ofNullable(endpoint).map(URI::toString).ifPresent(options::setHost);
              return options.build().getService();
            });
  }

  @Override
  public void discard(GcsPath prefix) {
    delete(prefix, blob -> true);
  }

  @Override
  public void sweep(GcsPath root, Set<String> liveBatches, Instant before) {
    delete(
        root,
        blob -> {
          String batch =
              StringUtils.substringBefore(blob.getName().substring(root.name().length()), '/');
          return Batch.ID.matcher(batch).matches()
              && !liveBatches.contains(batch)
              && blob.getCreateTimeOffsetDateTime().toInstant().isBefore(before);
        });
  }

  private void delete(GcsPath prefix, Predicate<Blob> doomed) {
    List<BlobId> ids = list(prefix).stream().filter(doomed).map(Blob::getBlobId).toList();
    for (List<BlobId> some : Lists.partition(ids, DELETES_PER_REQUEST)) {
      // A batch gives false for a refusal as for a missing object. A single delete throws.
      List<Boolean> deleted =
          some.size() == 1
              ? List.of(false)
              : Retry.request(() -> ask(prefix, client -> client.delete(some)));
      for (int i = 0; i < some.size(); i++) {
        BlobId id = some.get(i);
        if (!deleted.get(i)) {
          ask(prefix, client -> client.delete(id));
        }
      }
    }
  }

  private List<Blob> list(GcsPath prefix, Storage.BlobListOption... more) {
    Storage.BlobListOption[] options =
        Lists.asList(Storage.BlobListOption.prefix(prefix.name()), more)
            .toArray(Storage.BlobListOption[]::new);
    return ask(prefix, client -> client.list(prefix.bucket(), options).streamAll().toList());
  }

  /** The names of the objects that lie directly in a folder. */
  List<String> names(GcsPath folder) {
    return list(folder, Storage.BlobListOption.currentDirectory()).stream()
        .map(blob -> blob.getName().substring(folder.name().length()))
        .toList();
  }

  /** An object's bytes; or, unread, as many zeros as show that it is too long. */
  public Optional<byte[]> read(GcsPath path, int maxBytes) {
    return ask(
        path,
        client ->
            Optional.ofNullable(client.get(path.bucket(), path.name()))
                .map(
                    blob ->
                        blob.getSize() > maxBytes ? new byte[maxBytes + 1] : blob.getContent()));
  }

  @Override
  public List<Finding> check(GcsPath staging, String location) {
    List<Boolean> held =
        ask(staging, client -> client.testIamPermissions(staging.bucket(), NEEDED));
    List<String> missing =
        IntStream.range(0, NEEDED.size()).filter(i -> !held.get(i)).mapToObj(NEEDED::get).toList();
    if (!missing.isEmpty()) {
      return List.of(
          Finding.error(
              "bucket",
              identity + " lacks " + missing + " on gs://" + staging.bucket() + ".",
              grant(staging)));
    }
    Bucket bucket =
        ask(staging, client -> Optional.ofNullable(client.get(staging.bucket())))
            .orElseThrow(() -> missing(staging));
    if (location.isEmpty() || colocated(bucket.getLocation(), location)) {
      return List.of();
    }
    return List.of(
        Finding.warning(
            "bucket",
            "The bucket is in %s and the dataset in %s, so each load pays for data transfer."
                .formatted(bucket.getLocation(), location),
            "gcloud storage buckets create gs://<new bucket> --location=" + location));
  }

  /** BigQuery's multi-regions load without charge from one region each, too. */
  private static boolean colocated(String bucket, String dataset) {
    return bucket.equalsIgnoreCase(dataset)
        || Set.of("us/us-central1", "eu/europe-west4")
            .contains((dataset + "/" + bucket).toLowerCase(Locale.ROOT));
  }

  private <T> T ask(GcsPath path, Function<Storage, T> request) {
    try {
      return request.apply(storage.get());
    } catch (StorageException e) {
      if (e.getCode() == 404) {
        throw missing(path);
      }
      if (e.getCode() == 401 || e.getCode() == 403) {
        throw ErrorCode.PERMISSION_DENIED.exception(
            "Cloud Storage refused access to %s: %s Run:\n  %s", path, e.getMessage(), grant(path));
      }
      throw ErrorCode.UNAVAILABLE.exception(
          "Cloud Storage failed a request for %s: %s", path, e.getMessage());
    }
  }

  private static TransferException missing(GcsPath path) {
    return ErrorCode.NOT_FOUND.exception(
        "The bucket %s does not exist. Correct its name, or run:\n  gcloud storage buckets create gs://%s"
            + " --uniform-bucket-level-access --public-access-prevention --location=<the dataset's>",
        path.bucket(), path.bucket());
  }

  private String grant(GcsPath path) {
    return Stream.of("objectUser", "legacyBucketReader")
        .map(
            role ->
                "gcloud storage buckets add-iam-policy-binding gs://%s --member=%s --role=roles/storage.%s"
                    .formatted(path.bucket(), IamMember.of(identity), role))
        .collect(joining(" && "));
  }
}
