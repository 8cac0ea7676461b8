package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.hash.Hashing;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Request;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** A table's own IAM policy. It is kept, and decides nothing, since there are no principals. */
record GrantsApi(Catalog catalog) {
  JsonNode get(TableId id) {
    return policy(catalog.get(id));
  }

  /** The docs do not say that this moves the table's etag or lastModifiedTime, so it does not. */
  JsonNode set(TableId id, Request request) {
    ObjectNode given =
        Resources.accept(
            Resources.accept(request.json(), "policy").path("policy"), "version etag bindings");
    List<JsonNode> bindings = given.path("bindings").valueStream().toList();
    for (JsonNode binding : bindings) {
      Resources.accept(binding, "role members");
      if (!binding.has("role") || binding.path("members").isEmpty()) {
        throw invalid("Each binding needs a role and at least one member.");
      }
    }
    return catalog.change(
        Optional.empty(),
        changes -> {
          Table old = changes.get(id);
          if (given.has("etag") && !given.get("etag").equals(policy(old).get("etag"))) {
            throw new Failure("aborted", "There were concurrent policy changes.");
          }
          return policy(changes.putUnstamped(old.withGrants(bindings)));
        });
  }

  private static ObjectNode policy(Table table) {
    byte[] etag =
        Hashing.farmHashFingerprint64().hashString(table.grants().toString(), UTF_8).asBytes();
    ObjectNode policy = Json.object().put("etag", Base64.getEncoder().encodeToString(etag));
    if (!table.grants().isEmpty()) {
      policy.put("version", 1).putArray("bindings").addAll(table.grants());
    }
    return policy;
  }
}
