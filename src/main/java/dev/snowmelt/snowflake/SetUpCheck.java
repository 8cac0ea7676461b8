package dev.snowmelt.snowflake;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import dev.snowmelt.config.Stage;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.report.Finding;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Finds what is wrong with the warehouse, and with the stage or the storage integration. */
record SetUpCheck(Statements statements, Transfer transfer, Errors errors) {
  List<Finding> findings() {
    List<Finding> findings = new ArrayList<>();
    if (statements.rows("SELECT CURRENT_WAREHOUSE()", row -> row.getString(1) == null).get(0)) {
      findings.add(
          Finding.error(
              "warehouse",
              "The warehouse "
                  + transfer.account().warehouse()
                  + " does not exist, or the role may not use it.",
              errors.warehouseGrant()));
    }
    Stage stage = transfer.stage();
    String subject = stage.named().isEmpty() ? "storage_integration_object_name" : "stage";
    try {
      checkStage(stage, subject).ifPresent(findings::add);
      if (stage.named().isEmpty()) {
        locations(
                "DESC INTEGRATION " + requireNonNull(stage.integration()).sql(),
                "STORAGE_GCP_SERVICE_ACCOUNT")
            .forEach(account -> findings.add(Finding.ofStorageAccount(account)));
      }
    } catch (TransferException e) {
      findings.add(Finding.of(subject, e.error()).withFix(errors.stageGrant()));
    }
    return findings;
  }

  private Optional<Finding> checkStage(Stage stage, String subject) {
    String url = Sql.url(stage.location());
    if (stage.named().isEmpty()) {
      String name = requireNonNull(stage.integration()).sql();
      List<String> listed =
          locations("DESC INTEGRATION " + name, "STORAGE_ALLOWED_LOCATIONS").toList();
      // SET replaces the list, so the statement repeats the locations that others rely on.
      String all =
          Stream.concat(listed.stream(), Stream.of(url)).map(Sql::text).collect(joining(", "));
      boolean allowed =
          listed.stream().anyMatch(location -> location.equals("*") || url.startsWith(location));
      return Optional.of(
              Finding.error(
                  subject,
                  "The integration does not allow " + url + ".",
                  "ALTER STORAGE INTEGRATION %s SET STORAGE_ALLOWED_LOCATIONS = (%s);"
                      .formatted(name, all)))
          .filter(finding -> !allowed);
    }
    String name = Sql.name(stage.named());
    boolean same =
        locations("DESC STAGE " + name, "URL")
            .anyMatch(at -> url.equals(at) || url.equals(at + "/"));
    return Optional.of(
            Finding.error(
                subject,
                "The stage's URL is not staging_gcs_uri, so its files would not be found.",
                "ALTER STAGE %s SET URL = %s;".formatted(name, Sql.text(url))))
        .filter(finding -> !same);
  }

  private Stream<String> locations(String describe, String property) {
    return statements.show(describe).stream()
        .filter(row -> property.equals(row.get("property")))
        .flatMap(row -> Splitter.on(',').splitToStream(row.getOrDefault("property_value", "")))
        .map(location -> StringUtils.strip(location, "[]\" "))
        .filter(location -> !location.isEmpty());
  }
}
