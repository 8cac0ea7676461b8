package dev.snowmelt.plan.protection;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.state.LastCopy;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Stops a table that may hold protected data under another name. It judges by names alone, for
 * every table on every run, so the order of calls decides nothing and no request can waive it.
 */
public final class ProtectionGuard {

  private final Survey survey;
  private final ProtectedNames protectedNames;

  public ProtectionGuard(CallContext context, Survey survey, TableStates states) {
    this.survey = survey;
    protectedNames = new ProtectedNames(context, survey, states);
  }

  /** Why a table may not be copied in this layout, if it may not. */
  public Optional<Decision.Unprotected> check(TableState state, Layout layout) {
    TableId table = state.table();
    TableConfig config = survey.config(table);
    boolean neverCopied = state.synced() == null && !survey.destinations().wasCopied(table);
    Optional<LastCopy> last = state.lastCopy();
    boolean sameTable =
        survey.listed(table).isPresent()
            && last.filter(copy -> copy.watermark().sameTable(survey.watermark(table))).isPresent();
    Map<Identifier, String> suspects =
        new ProtectionRules(
                config,
                layout,
                last.map(LastCopy::layout).orElse(null),
                !sameTable,
                neverCopied ? protectedNames.taggedLike(table, layout) : Map.of(),
                protectedNames::suspicion)
            .suspects();
    Optional<String> unfiltered =
        config.hasWhere()
            ? Optional.empty()
            : protectedNames.needsWhere(table, layout, neverCopied);
    return suspects.isEmpty() && unfiltered.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Decision.Unprotected(
                table,
                List.copyOf(suspects.keySet()),
                unfiltered.isPresent(),
                ProtectionAdvice.error(table, suspects, unfiltered)));
  }
}
