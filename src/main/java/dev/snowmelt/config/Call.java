package dev.snowmelt.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.table.Digest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What a caller asks for. It names a transfer and cannot describe one, so it cannot point the
 * function's credentials elsewhere.
 *
 * @param tables empty for all
 * @param requestId makes the call safe to repeat
 */
public record Call(
    String transfer,
    Action action,
    List<String> tables,
    boolean full,
    boolean repair,
    Duration budget,
    @Nullable String requestId) {
  public static final int MAX_BYTES = 1 << 20;

  /** Leaves five of Cloud Scheduler's thirty minutes spare. */
  public static final int DEFAULT_SECONDS = 1500;

  private static final int MAX_SECONDS = 3600;
  private static final int MAX_REQUEST_ID = 200;

  /** The names of an unfinished run's tables are stored in one Firestore document. */
  private static final int MAX_TABLE_BYTES = 200_000;

  private static final int MAX_TABLES = 10_000;

  /** A schema's name and a table's, each with quotes, and the dot. */
  private static final int MAX_NAME = 2 * (255 + 2) + 1;

  /** The things that a call can do. */
  public enum Action {
    RUN,
    PLAN,
    CHECK,
    SUGGEST,
    VERIFY,
    RESUME,
    FORGET;

    /** False for the actions that change nothing. */
    public boolean takesLease() {
      return switch (this) {
        case RUN, RESUME, VERIFY, FORGET -> true;
        case PLAN, CHECK, SUGGEST -> false;
      };
    }
  }

  /**
   * Reads a request's body, or throws {@link InvalidInputException} with all that is wrong with it.
   */
  public static Call parse(byte[] body) {
    List<String> problems = new ArrayList<>();
    Fields fields = Fields.parse("The request", body, MAX_BYTES, problems);
    fields
        .allow("transfer", "action", "tables", "full", "repair", "maxSeconds", "requestId")
        .require("transfer");
    var call =
        new Call(
            fields
                .text(
                    "transfer",
                    Transfer.ID,
                    "a transfer file's name without .json, of letters, digits, - and _")
                .orElse(""),
            fields.choice("action", Action.class).orElse(Action.RUN),
            fields.texts("tables"),
            fields.flag("full").orElse(false),
            fields.flag("repair").orElse(false),
            Duration.ofSeconds(fields.number("maxSeconds", 1, MAX_SECONDS).orElse(DEFAULT_SECONDS)),
            fields.verbatim("requestId").orElse(null));
    call.checkTables(fields);
    if (call.full && call.action != Action.RUN && call.action != Action.PLAN) {
      fields.problem("full", "goes only with the actions run and plan.");
    }
    if (call.repair && call.action != Action.VERIFY) {
      fields.problem("repair", "goes only with the action verify.");
    }
    if (call.requestId != null && call.requestId.codePoints().count() > MAX_REQUEST_ID) {
      fields.problem("requestId", "is longer than " + MAX_REQUEST_ID + " characters.");
    }
    if (!problems.isEmpty()) {
      throw new InvalidInputException(problems);
    }
    return call;
  }

  private void checkTables(Fields fields) {
    // A script that computed an empty list must not set off a full copy of everything.
    if (fields.has("tables") && tables.isEmpty()) {
      fields.problem("tables", "is empty: name a table, or leave it out for all.");
    } else if (action == Action.RESUME && !tables.isEmpty()) {
      fields.problem(
          "tables", "does not go with the action resume, which continues all that is unfinished.");
    }
    if (tables.size() > MAX_TABLES
        || tables.stream().mapToInt(name -> name.getBytes(UTF_8).length).sum() > MAX_TABLE_BYTES) {
      fields.problem(
          "tables",
          "may hold %s names, of %s bytes together: make several calls, or leave it out for all."
              .formatted(MAX_TABLES, MAX_TABLE_BYTES));
    }
    if (tables.stream().anyMatch(name -> name.codePoints().count() > MAX_NAME)) {
      fields.problem("tables", "has a name longer than any in Snowflake.");
    }
  }

  /** Whether the caller sends it again until it has an outcome. */
  public boolean repeatedUntilDone() {
    return requestId != null || action == Action.RESUME;
  }

  /** The same for two calls that ask for the same work, however long each may take. */
  public String workDigest() {
    return Digest.of(
        action + " " + full + " " + repair + " " + String.join("\0", new TreeSet<>(tables)), 32);
  }
}
