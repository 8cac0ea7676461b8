package dev.snowmelt.sandbox.bigquery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.snowmelt.sandbox.core.Json;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;

/** One job, and its REST resource as it stands. */
final class Job {
  private final String id;
  private final String location;
  private final ObjectNode resource = Json.object();
  private final CountDownLatch done = new CountDownLatch(1);

  Job(String project, String location, String id, ObjectNode configuration, long now) {
    this.id = id;
    this.location = location;
    resource
        .put("kind", "bigquery#job")
        .put("id", project + ":" + location + "." + id)
        .put("user_email", BigQueryServer.CALLER);
    resource
        .putObject("jobReference")
        .put("projectId", project)
        .put("jobId", id)
        .put("location", location);
    resource.set("configuration", configuration);
    resource.putObject("status").put("state", "RUNNING");
    resource
        .putObject("statistics")
        .put("creationTime", String.valueOf(now))
        .put("startTime", String.valueOf(now));
  }

  String id() {
    return id;
  }

  String location() {
    return location;
  }

  synchronized ObjectNode resource() {
    return resource.deepCopy();
  }

  synchronized String text(String pointer) {
    return resource.at(pointer).asText();
  }

  /** Sets members of the object at a JSON pointer. */
  synchronized void set(String pointer, ObjectNode members) {
    resource.withObject(pointer).setAll(members);
  }

  synchronized void unset(String pointer, String... names) {
    resource.withObject(pointer).remove(List.of(names));
  }

  boolean isDone() {
    return done.getCount() == 0;
  }

  synchronized Optional<Failure> failure() {
    JsonNode error = resource.at("/status/errorResult");
    return error.isObject()
        ? Optional.of(new Failure(error.get("reason").asText(), error.get("message").asText()))
        : Optional.empty();
  }

  synchronized void end(long now, Optional<Failure> failure) {
    ObjectNode status = resource.putObject("status").put("state", "DONE");
    failure.ifPresent(f -> status.putArray("errors").add(f.errorProto()));
    failure.ifPresent(f -> status.set("errorResult", f.errorProto()));
    resource.withObject("/statistics").put("endTime", String.valueOf(now));
    done.countDown();
  }

  /** Waits for the job's end, and gives whether it came. */
  boolean await(Duration limit) {
    return Uninterruptibles.awaitUninterruptibly(done, limit);
  }
}
