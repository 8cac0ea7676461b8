package dev.snowmelt.bigquery;

import com.google.api.services.bigquery.model.Job;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableList;
import com.google.api.services.bigquery.model.TableReference;
import dev.snowmelt.bigquery.sql.ChecksumQuery;
import dev.snowmelt.bigquery.sql.Marker;
import dev.snowmelt.bigquery.sql.SqlTable;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.spi.Checksums;
import dev.snowmelt.spi.Deadline;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Destination.Outcome;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableName;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;

/** BigQuery for one call. */
record BigQuerySession(Api api, Transfer transfer, String runId, Deadline deadline)
    implements Destination.Session {
  private Jobs jobs(BatchLocations locations, Map<String, String> labels) {
    return new Jobs(
        api, locations.location(), labels, transfer.datasets().maxBytesBilled(), deadline);
  }

  private Jobs jobs(BatchLocations locations) {
    return jobs(locations, Labels.ofJobs(transfer.id(), runId));
  }

  private Jobs jobsFor(BatchLocations locations, TableName table) {
    return jobs(locations, Labels.ofJobs(transfer.id(), runId, locations.dataset(), table));
  }

  private WorkDataset work(BatchLocations locations) {
    return new WorkDataset(jobs(locations), locations);
  }

  private TableReference destination(BatchLocations locations, TableName name) {
    return api.reference(locations.dataset(), name.text());
  }

  @Override
  public Optional<Destination.Dataset> dataset(DatasetName name) {
    return api.dataset(name, Api.DatasetView.METADATA)
        .map(
            dataset -> {
              SortedMap<String, DestinationTable> tables =
                  Objects.equals(dataset.getIsCaseInsensitive(), true)
                      ? new TreeMap<>(String.CASE_INSENSITIVE_ORDER)
                      : new TreeMap<>();
              for (TableList.Tables table : api.tables(name)) {
                tables.put(
                    table.getTableReference().getTableId(),
                    Labels.describe(table.getType(), table.getCreationTime(), table.getLabels()));
              }
              return new Destination.Dataset(dataset.getLocation(), tables);
            });
  }

  @Override
  public void createDataset(BatchLocations locations) {
    api.create(
        locations.dataset(),
        new com.google.api.services.bigquery.model.Dataset().setLocation(locations.location()));
  }

  @Override
  public Destination.Access workDataset(BatchLocations locations) {
    return work(locations).access();
  }

  @Override
  public void createWorkDataset(BatchLocations locations) {
    work(locations).create();
  }

  @Override
  public Destination.Target target(BatchLocations locations, TableName name) {
    Jobs jobs = jobsFor(locations, name);
    return new LiveTable(jobs, new WorkDataset(jobs, locations), destination(locations, name));
  }

  @Override
  public void load(Batch batch, Unloaded unloaded) {
    Jobs jobs = jobsFor(batch.locations(), batch.layout().destination());
    new WorkDataset(jobs, batch.locations()).load(batch, unloaded);
  }

  @Override
  public void forfeit(Batch batch, Step.Applying applying) {
    Jobs jobs = jobsFor(batch.locations(), batch.layout().destination());
    jobs.insert(applying.jobId(), jobs.query("SELECT " + Marker.FORFEITED.raise()));
  }

  @Override
  public Outcome outcome(Batch batch, Step.Applying applying) {
    Jobs jobs = jobs(batch.locations());
    Optional<Job> job = jobs.find(applying.jobId());
    if (job.isEmpty()) {
      return new Outcome.Missing();
    }
    if (!Jobs.done(job.get())) {
      return new Outcome.Pending();
    }
    Step.Rebuilt rebuilt = applying.rebuilt();
    if (rebuilt == null) {
      return new ScriptResult(jobs, batch, job.get()).outcome(applying.unloaded().rows());
    }
    Optional<SnowmeltException> failure = jobs.failure(job.get(), batch.layout());
    Optional<Swap> swap = applying.swapId().map(id -> new Swap(jobs, batch, id));
    long endedAt = Jobs.endedAt(job.get());
    if (failure.isEmpty() || swap.filter(Swap::begun).isPresent()) {
      return new Outcome.Committed(rebuilt.tally(), endedAt);
    }
    swap.ifPresent(failed -> failed.abandon(applying, rebuilt, endedAt));
    return new Outcome.Failed(failure.get(), Usage.NONE);
  }

  @Override
  public boolean finishSwap(Batch batch, String swapId) {
    return new Swap(jobsFor(batch.locations(), batch.layout().destination()), batch, swapId)
        .finish(transfer.datasets().snapshotLife());
  }

  @Override
  public void fence(BatchLocations locations, Set<String> prefixes) {
    work(locations).fence(prefixes);
  }

  @Override
  public void sweep(Set<String> liveBatches, Instant before) {
    WorkDataset.sweep(api, transfer, liveBatches, before);
  }

  @Override
  public String checksum(BatchLocations locations, Layout layout, List<Column> columns) {
    Table table =
        api.table(destination(locations, layout.destination()))
            .orElseThrow(() -> new RestartBatchException(layout.destination() + " was dropped."));
    String id = Owner.prefix(transfer.id()) + "verify_" + UUID.randomUUID();
    Jobs jobs = jobsFor(locations, layout.destination());
    jobs.insert(id, jobs.query(ChecksumQuery.sql(SqlTable.of(table), layout, columns)));
    return id;
  }

  @Override
  public Checksums checksums(BatchLocations locations, String jobId) {
    Jobs jobs = jobs(locations);
    Job job = jobs.await(jobId);
    Optional<SnowmeltException> failure = jobs.failure(job, null);
    if (failure.isPresent()) {
      throw failure.get();
    }
    List<String> row =
        jobs.row(jobId)
            .orElseThrow(
                () ->
                    new RestartBatchException("the result of the job " + jobId + " has expired."));
    return Checksums.of(
        row.stream().map(sum -> new BigDecimal(sum).toBigIntegerExact()).toList(),
        Usage.billed(Jobs.billed(job)));
  }

  @Override
  public void dropTrial(BatchLocations locations, TableName table) {
    api.delete(api.reference(locations.workDataset(), table.text()));
  }
}
