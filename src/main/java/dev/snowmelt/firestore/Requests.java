package dev.snowmelt.firestore;

import static java.util.Objects.requireNonNull;

import com.google.api.core.ApiFuture;
import com.google.api.gax.rpc.ApiException;
import com.google.api.gax.rpc.StatusCode;
import com.google.cloud.Timestamp;
import com.google.cloud.firestore.DocumentReference;
import com.google.cloud.firestore.DocumentSnapshot;
import com.google.cloud.firestore.Firestore;
import com.google.cloud.firestore.Precondition;
import com.google.cloud.firestore.WriteBatch;
import com.google.cloud.firestore.WriteResult;
import com.google.common.base.Throwables;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.IamMember;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.Retry;
import dev.snowmelt.error.SupersededException;
import dev.snowmelt.error.TransferException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Firestore's requests, with their errors put in our terms. */
record Requests(Firestore firestore, String identity) {
  private static final Set<StatusCode.Code> CONFLICTS =
      Set.of(
          StatusCode.Code.FAILED_PRECONDITION,
          StatusCode.Code.ALREADY_EXISTS,
          StatusCode.Code.NOT_FOUND);

  /**
   * One document's conditional write.
   *
   * @param fields with a {@code writeId} of their own
   * @param revision that the document must be at; null if it must not exist
   */
  record Write(
      DocumentReference document, Map<String, Object> fields, @Nullable Timestamp revision) {}

  <T> T send(Supplier<ApiFuture<T>> request) {
    return Retry.request(() -> await(request.get(), Set.of()));
  }

  /**
   * Commits these writes, and any that {@code more} adds, all or none; gives their revisions.
   *
   * @throws SupersededException if a document has moved, unless it was a resent copy of this very
   *     commit that found it so
   */
  List<Timestamp> commit(List<Write> writes, Consumer<WriteBatch> more) {
    try {
      return Retry.request(() -> await(batch(writes, more).commit(), CONFLICTS)).stream()
          .map(WriteResult::getUpdateTime)
          .toList();
    } catch (SupersededException conflict) {
      Write first = writes.get(0);
      DocumentSnapshot now = send(first.document()::get);
      if (!Objects.equals(now.get(Documents.WRITE_ID), first.fields().get(Documents.WRITE_ID))) {
        throw conflict;
      }
      return Collections.nCopies(writes.size(), requireNonNull(now.getUpdateTime()));
    }
  }

  /**
   * Deletes a document that is still at this revision, and others with it. One that is gone is
   * fine.
   */
  void delete(DocumentReference document, Timestamp revision, List<DocumentReference> others) {
    try {
      Retry.request(
          () -> {
            WriteBatch batch = firestore.batch().delete(document, Precondition.updatedAt(revision));
            others.forEach(batch::delete);
            return await(batch.commit(), CONFLICTS);
          });
    } catch (SupersededException conflict) {
      if (send(document::get).exists()) {
        throw conflict;
      }
    }
  }

  private WriteBatch batch(List<Write> writes, Consumer<WriteBatch> more) {
    WriteBatch batch = firestore.batch();
    for (Write write : writes) {
      if (write.revision() == null) {
        batch.create(write.document(), write.fields());
      } else {
        batch.update(write.document(), write.fields(), Precondition.updatedAt(write.revision()));
      }
    }
    more.accept(batch);
    return batch;
  }

  private <T> T await(ApiFuture<T> future, Set<StatusCode.Code> conflicts) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new OutOfTimeException();
    } catch (ExecutionException e) {
      Optional<ApiException> cause =
          Throwables.getCausalChain(e).stream()
              .filter(ApiException.class::isInstance)
              .map(ApiException.class::cast)
              .findFirst();
      StatusCode.Code code =
          cause.map(api -> api.getStatusCode().getCode()).orElse(StatusCode.Code.UNKNOWN);
      throw conflicts.contains(code)
          ? new SupersededException()
          : failure(code, Throwables.getRootCause(e).getMessage());
    }
  }

  private TransferException failure(StatusCode.Code code, @Nullable String text) {
    String project = firestore.getOptions().getProjectId();
    if (code == StatusCode.Code.PERMISSION_DENIED || code == StatusCode.Code.UNAUTHENTICATED) {
      return ErrorCode.PERMISSION_DENIED.exception(
          "Firestore: %s. Run:\n  gcloud projects add-iam-policy-binding %s --member=%s --role=roles/datastore.user",
          text, project, IamMember.of(identity));
    }
    if (code == StatusCode.Code.NOT_FOUND || code == StatusCode.Code.FAILED_PRECONDITION) {
      return ErrorCode.NOT_FOUND.exception(
          "Firestore: %s. A database in Native mode is needed:\n  gcloud firestore databases create --project=%s --database='%s' --location=<region>",
          text, project, firestore.getOptions().getDatabaseId());
    }
    return (code == StatusCode.Code.INVALID_ARGUMENT ? ErrorCode.INTERNAL : ErrorCode.UNAVAILABLE)
        .exception("Firestore failed a request: %s.", text);
  }
}
