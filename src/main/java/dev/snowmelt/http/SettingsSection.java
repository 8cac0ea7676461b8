package dev.snowmelt.http;

import dev.snowmelt.action.status.Scheduling;
import dev.snowmelt.action.status.TransferSummary;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** The part of a transfer's page that says what it copies, where to, how and when. */
record SettingsSection(TransferSummary settings, Scheduling scheduling) {
  private static final int MAX_ENTRIES = 100;
  private static final int MAX_TEXT = 2000;

  String tablePatterns() {
    return settings.tablePatterns().equals(".*") ? "" : shortened(settings.tablePatterns());
  }

  String schemaPatterns() {
    return shortened(Objects.toString(settings.schemaPatterns(), ""));
  }

  String excludedSchemas() {
    return schemaPatterns().isEmpty()
        ? ""
        : shortened(Objects.toString(settings.excludedSchemas(), ""));
  }

  String excludedTables() {
    return shortened(Objects.toString(settings.excludedTables(), ""));
  }

  boolean datasetPerSchema() {
    return settings.dataset().contains("{schema}");
  }

  String excluded() {
    return shortened(String.join(", ", settings.excludedColumns()));
  }

  String hashed() {
    return shortened(String.join(", ", settings.hashedColumns()));
  }

  boolean scheduleDisabled() {
    return scheduling.state() == Scheduling.State.DISABLED;
  }

  String allowance() {
    return Words.span(scheduling.allowanceSeconds());
  }

  /** The entries of the schema file that set a table apart from the others, in words. */
  List<String> exceptions() {
    List<String> all =
        settings.tables().stream().flatMap(entry -> exception(entry).stream()).toList();
    List<String> shown = new ArrayList<>(all.stream().limit(MAX_ENTRIES).toList());
    if (all.size() > MAX_ENTRIES) {
      shown.add("And " + Words.of(all.size() - MAX_ENTRIES) + " more, in the schema file.");
    }
    return shown;
  }

  private Optional<String> exception(TransferSummary.Entry entry) {
    List<String> parts = new ArrayList<>();
    if (entry.paused()) {
      parts.add("paused");
    }
    if (entry.name() != null) {
      parts.add("named " + entry.name());
    }
    if (entry.writeMode() != settings.writeMode()) {
      parts.add(Words.of(entry.writeMode()));
    }
    if (!entry.where().isEmpty()) {
      parts.add("only rows with " + String.join(" and ", entry.where()));
    }
    return Optional.of(entry.table() + ": " + String.join("; ", parts))
        .filter(text -> !parts.isEmpty());
  }

  private static String shortened(String text) {
    return StringUtils.abbreviate(text, MAX_TEXT);
  }
}
