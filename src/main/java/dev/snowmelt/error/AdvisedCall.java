package dev.snowmelt.error;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.snowmelt.table.TableId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The request of some {@link Advice}. As JSON, it is the body to send. */
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
public record AdvisedCall(
    String transfer, List<String> tables, @Nullable String action, boolean full, boolean repair) {
  public AdvisedCall {
    tables = requireNonNullElse(tables, List.of());
  }

  /** An action on all of a transfer's tables; null for a run. */
  public static AdvisedCall of(String transfer, @Nullable String action) {
    return new AdvisedCall(transfer, List.of(), action, false, false);
  }

  public static AdvisedCall of(String transfer, String action, TableId table) {
    return new AdvisedCall(transfer, List.of(table.text()), action, false, false);
  }

  public static AdvisedCall fullCopy(String transfer, TableId table) {
    return new AdvisedCall(transfer, List.of(table.text()), null, true, false);
  }

  public static AdvisedCall repair(String transfer, TableId table) {
    return new AdvisedCall(transfer, List.of(table.text()), "verify", false, true);
  }

  /** The body, spaced for a person to read. */
  public String json() {
    return "{\"transfer\": "
        + TextNode.valueOf(transfer)
        + (tables.isEmpty()
            ? ""
            : ", \"tables\": " + tables.stream().map(TextNode::valueOf).toList())
        + (action == null ? "" : ", \"action\": " + TextNode.valueOf(action))
        + (full ? ", \"full\": true" : "")
        + (repair ? ", \"repair\": true" : "")
        + "}";
  }
}
