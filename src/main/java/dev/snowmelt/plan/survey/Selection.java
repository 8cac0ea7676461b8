package dev.snowmelt.plan.survey;

import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.table.Spelling;
import dev.snowmelt.table.TableId;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/** Chooses the tables that a call is about. */
public interface Selection {
  /** Of the tables that match the patterns or have a stored state, those that are meant. */
  Set<TableId> of(Set<TableId> known);

  /** The tables that a caller named, or all if none. A name that is not of one table is refused. */
  static Selection named(List<String> names) {
    return known -> {
      requireKnown(names, known);
      return names.isEmpty() ? known : new TableId.Index(known).all(names);
    };
  }

  static void requireKnown(List<String> names, Set<TableId> known) {
    Optional<ErrorInfo> refusal = unknownName(names, known);
    if (refusal.isPresent()) {
      throw new TransferException(refusal.get());
    }
  }

  /** The refusal that these names deserve, if one of them is not of exactly one known table. */
  static Optional<ErrorInfo> unknownName(List<String> names, Set<TableId> known) {
    var index = new TableId.Index(names.isEmpty() ? Set.of() : known);
    return names.stream()
        .filter(name -> index.one(name).isEmpty())
        .findFirst()
        .map(
            name ->
                ErrorCode.BAD_REQUEST.error(
                    "tables names %s, which is not exactly one of this transfer's tables.%s",
                    StringUtils.abbreviate(name, 255), Spelling.hint(name, known)));
  }
}
