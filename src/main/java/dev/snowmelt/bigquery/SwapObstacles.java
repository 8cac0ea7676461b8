package dev.snowmelt.bigquery;

import com.google.api.services.bigquery.model.Dataset;
import com.google.api.services.bigquery.model.GetIamPolicyRequest;
import com.google.api.services.bigquery.model.GetPolicyOptions;
import com.google.api.services.bigquery.model.Policy;
import com.google.api.services.bigquery.model.RowAccessPolicy;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableReference;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.table.DatasetName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.ObjectUtils;

/** What a {@link Swap} would lose of a table. Whatever cannot be read counts as lost. */
record SwapObstacles(Api api, DatasetName dataset, Table live) {
  Optional<String> first(List<RowAccessPolicy> policies) {
    if (!policies.isEmpty()) {
      return lost("row access policies");
    }
    if (ObjectUtils.isNotEmpty(live.getResourceTags())) {
      return lost("resource tags");
    }
    if (Expiration.ofPartitions(live)) {
      return lost("partition expiration");
    }
    if (live.getStreamingBuffer() != null) {
      return Optional.of("Rows are streaming into it, so it cannot be renamed.");
    }
    try {
      return api.dataset(dataset, Api.DatasetView.METADATA)
          .flatMap(this::defaultExpiration)
          .or(
              () ->
                  ObjectUtils.isEmpty(grants().getBindings())
                      ? Optional.empty()
                      : lost("own grants"));
    } catch (TransferException e) {
      if (e.code() != ErrorCode.PERMISSION_DENIED) {
        throw e;
      }
      return Optional.of(
          "Its own grants cannot be read without bigquery.tables.getIamPolicy, which deploy/deploy grants.");
    }
  }

  private static Optional<String> lost(String what) {
    return Optional.of("A new table would not have its " + what + ".");
  }

  /** A renamed table may take its dataset's defaults anew, and those count from dates long past. */
  private Optional<String> defaultExpiration(Dataset settings) {
    return Optional.ofNullable(settings.getDefaultTableExpirationMs())
        .map(millis -> "table")
        .or(
            () ->
                Optional.ofNullable(settings.getDefaultPartitionExpirationMs())
                    .map(millis -> "partition"))
        .map(
            "Its dataset has a default %s expiration, which could delete a renamed table's rows at once."
                ::formatted);
  }

  /** Version 3 is the one that shows conditional grants. */
  private Policy grants() {
    TableReference at = live.getTableReference();
    String resource =
        "projects/%s/datasets/%s/tables/%s"
            .formatted(at.getProjectId(), at.getDatasetId(), at.getTableId());
    var request =
        new GetIamPolicyRequest().setOptions(new GetPolicyOptions().setRequestedPolicyVersion(3));
    return api.unless(
            Set.of(Api.NOT_FOUND), client -> client.tables().getIamPolicy(resource, request))
        .orElseGet(Policy::new);
  }
}
