package dev.snowmelt.pubsub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.api.client.http.ByteArrayContent;
import com.google.api.client.http.GenericUrl;
import com.google.api.client.http.HttpResponseException;
import com.google.api.client.http.javanet.NetHttpTransport;
import com.google.auth.Credentials;
import com.google.auth.http.HttpCredentialsAdapter;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.IamMember;
import dev.snowmelt.error.Retry;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.spi.Notifier;
import java.io.IOException;
import java.net.URI;
import java.util.List;

/**
 * Publishes a run as a {@code TransferRun}, so that subscribers of BigQuery Data Transfer Service
 * keep working.
 *
 * @param identity the service account, for messages
 */
public record PubSub(String project, Credentials credentials, String identity, URI endpoint)
    implements Notifier {
  public static final URI GOOGLE = URI.create("https://pubsub.googleapis.com");

  private static final ObjectMapper JSON = new ObjectMapper();

  /** The status codes of {@code google.rpc.Code}. */
  private static final int FAILED_PRECONDITION = 9;

  private static final int UNAVAILABLE = 14;

  @Override
  public void finished(Transfer transfer, String topic, RunSummary run) {
    ObjectNode body = JSON.createObjectNode();
    body.putArray("messages")
        .addObject()
        .put("data", transferRun(transfer, topic, run).toString().getBytes(UTF_8))
        .putObject("attributes")
        .put("eventType", "TRANSFER_RUN_FINISHED")
        .put("payloadFormat", "JSON_API_V1");
    Retry.request(() -> publish(topic, body.toString()));
  }

  private ObjectNode transferRun(Transfer transfer, String topic, RunSummary run) {
    String parent =
        requireNonNullElse(
            transfer.resourceName(),
            "projects/" + project + "/locations/-/transferConfigs/" + transfer.id());
    String start = run.startedAt().toString();
    String end = run.startedAt().plusMillis(run.millis()).toString();
    ObjectNode message =
        JSON.createObjectNode()
            .put("name", parent + "/runs/" + run.runId())
            .put("dataSourceId", "snowflake_migration")
            .put("destinationDatasetId", transfer.datasets().destination())
            .put("state", run.state().name())
            .put("schedule", transfer.schedule().written())
            .put("notificationPubsubTopic", topic)
            .put("scheduleTime", start)
            .put("runTime", start)
            .put("startTime", start)
            .put("endTime", end)
            .put("updateTime", end);
    transfer.shownParams().forEach(message.putObject("params")::put);
    message.putObject("emailPreferences");
    ObjectNode status = message.putObject("errorStatus");
    ErrorInfo error = run.error();
    if (error != null) {
      status
          .put("code", error.code().isRetryable() ? UNAVAILABLE : FAILED_PRECONDITION)
          .put("message", error.code() + ": " + error.message());
    }
    return message;
  }

  private boolean publish(String topic, String body) {
    var url = new GenericUrl(endpoint);
    url.setPathParts(List.of(("/v1/" + topic + ":publish").split("/", -1)));
    try {
      new NetHttpTransport()
          .createRequestFactory(new HttpCredentialsAdapter(credentials))
          .buildPostRequest(url, ByteArrayContent.fromString("application/json", body))
          .execute()
          .ignore();
      return true;
    } catch (IOException e) {
      int status = e instanceof HttpResponseException response ? response.getStatusCode() : 503;
      if (status == 429 || status >= 500) {
        throw ErrorCode.UNAVAILABLE.exception("Pub/Sub did not take the message for %s.", topic);
      }
      throw (status == 404 ? ErrorCode.NOT_FOUND : ErrorCode.PERMISSION_DENIED)
          .exception(
              "Pub/Sub refused the message for %s (%s). Check that the topic exists, then run:\n  gcloud pubsub topics"
                  + " add-iam-policy-binding %s --member=%s --role=roles/pubsub.publisher",
              topic, status, topic, IamMember.of(identity));
    }
  }
}
