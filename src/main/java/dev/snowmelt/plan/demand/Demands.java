package dev.snowmelt.plan.demand;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** The requests that one call knows of, applied to a set of tables. */
public final class Demands {
  private final TransferState transfer;
  private final Set<TableId> known;
  private final TableId.Index index;
  private final ByTable served;
  private final ByTable refresh;
  private final ByTable others;

  /** Finds the requests that cover a table without a pass over them all. */
  private final class ByTable {
    private final List<Request> forAll = new ArrayList<>();
    private final ListMultimap<TableId, Request> named = ArrayListMultimap.create();

    ByTable(List<Request> requests) {
      for (Request request : requests) {
        if (request.tables().isEmpty()) {
          forAll.add(request);
        } else {
          tablesOf(request).forEach(table -> named.put(table, request));
        }
      }
    }

    List<Request> covering(TableId table) {
      return named.containsKey(table)
          ? Stream.concat(forAll.stream(), named.get(table).stream()).toList()
          : forAll;
    }
  }

  /** {@code served} and {@code refresh} are as in {@link Demand.Asked}. */
  public Demands(
      TransferState transfer, List<Request> served, List<Request> refresh, Set<TableId> known) {
    this.transfer = transfer;
    this.known = known;
    index = new TableId.Index(known);
    this.served = new ByTable(served);
    this.refresh = new ByTable(refresh);
    others =
        new ByTable(transfer.requests().stream().filter(open -> !served.contains(open)).toList());
  }

  /** What a run would owe the surveyed tables if it were asked for what this call asks. */
  public static Function<TableState, Demand> ofNewRun(CallContext context, Survey survey) {
    List<Request> asked = List.of(Request.of(context.call(), context.runId(), survey.calledAt()));
    var demands = new Demands(survey.transferState(), asked, List.of(), survey.known());
    return state -> demands.of(state, survey.currentAt(state), List.of());
  }

  public Demand of(TableState state, Instant currentAt, List<Demand.Stage> skipped) {
    TableId table = state.table();
    var asked =
        new Demand.Asked(
            served.covering(table),
            refresh.covering(table),
            others.covering(table),
            transfer.fullCopyAsked().of(table));
    return Demand.of(asked, state, currentAt, skipped);
  }

  /** The requests that the call works for and that cover this table. */
  public List<Request> servedFor(TableId table) {
    return served.covering(table);
  }

  public Set<TableId> known() {
    return known;
  }

  /** The known tables that a request covers. Some that it names may have gone since it was made. */
  public Set<TableId> tablesOf(Request request) {
    return request.tables().isEmpty() ? known : index.all(request.tables());
  }
}
