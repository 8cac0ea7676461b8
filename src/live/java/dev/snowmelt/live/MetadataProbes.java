package dev.snowmelt.live;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.collect.MoreCollectors.onlyElement;
import static dev.snowmelt.live.Probe.expect;
import static java.util.Objects.requireNonNullElse;

import com.google.api.client.util.Data;
import com.google.api.gax.rpc.ApiException;
import com.google.api.gax.rpc.StatusCode;
import com.google.api.services.bigquery.model.Clustering;
import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobConfigurationTableCopy;
import com.google.api.services.bigquery.model.RangePartitioning;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableConstraints;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableList;
import com.google.api.services.bigquery.model.TableSchema;
import com.google.cloud.firestore.DocumentReference;
import com.google.cloud.firestore.Precondition;
import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import com.google.common.collect.FluentIterable;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.snowmelt.sandbox.client.Rows;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;

/** BigQuery's table settings, and Firestore. A table takes only five changes in ten seconds. */
record MetadataProbes(Scratch scratch) {
  List<Probe> all() {
    return List.of(
        new Probe("clear-expiration", this::clearExpiration),
        new Probe("clear-clustering", this::clearClustering),
        new Probe("clear-description", this::clearDescription),
        new Probe("long-description", this::longDescription),
        new Probe("patch-primary-key", this::patchPrimaryKey),
        new Probe("patch-after-copy", this::patchAfterCopy),
        new Probe("creation-time", this::creationTime),
        new Probe("modified-time", this::modifiedTime),
        new Probe("modified-time-stays", this::modifiedTimeStays),
        new Probe("two-renames", this::twoRenames),
        new Probe("spaces-in-names", this::spacesInNames),
        new Probe("stale-precondition", this::stalePrecondition));
  }

  private void clearExpiration() throws IOException {
    BigQuerySql sql = create("expiring", new Table());
    sql.run("CREATE SNAPSHOT TABLE expiring_snapshot CLONE expiring");
    long later = Instant.now().plus(Duration.ofDays(2)).getEpochSecond() * 1000;
    for (String table : List.of("expiring", "expiring_snapshot")) {
      expect(
          table + ", once set",
          sql.patch(table, new Table().setExpirationTime(later)).getExpirationTime(),
          later);
      expect(
          table + ", once cleared",
          sql.patch(table, new Table().setExpirationTime(Data.NULL_LONG)).getExpirationTime(),
          null);
    }
  }

  private void clearClustering() throws IOException {
    Clustering byId = new Clustering().setFields(List.of("id"));
    BigQuerySql sql = create("clustered", new Table().setClustering(byId));
    Table cleared =
        sql.patch("clustered", new Table().setClustering(Data.nullOf(Clustering.class)));
    expect("the clustering", cleared.getClustering(), null);
    sql.run("ALTER TABLE clustered ALTER COLUMN id SET DATA TYPE NUMERIC");
    expect(
        "the clustering of the widened column",
        sql.patch("clustered", new Table().setClustering(byId)).getClustering(),
        byId);
  }

  private void clearDescription() throws IOException {
    BigQuerySql sql =
        create(
            "described",
            new Table()
                .setDescription("old")
                .setSchema(schema(column("id").setDescription("old"))));
    Table cleared =
        sql.patch(
            "described",
            new Table().setDescription("").setSchema(schema(column("id").setDescription(""))));
    expect("the table's description", Strings.emptyToNull(cleared.getDescription()), null);
    expect(
        "the column's description",
        Strings.emptyToNull(cleared.getSchema().getFields().get(0).getDescription()),
        null);
  }

  private void longDescription() throws IOException {
    String text = "é😀語".repeat(256);
    BigQuerySql sql =
        create(
            "verbose",
            new Table()
                .setDescription(text.repeat(16))
                .setSchema(schema(column("id").setDescription(text))));
    expect(
        "the column's description",
        sql.table("verbose").getSchema().getFields().get(0).getDescription(),
        text);
  }

  private void patchPrimaryKey() throws IOException {
    BigQuerySql sql = create("keyed", new Table());
    expect(
        "once set",
        sql.patch("keyed", new Table().setTableConstraints(key())).getTableConstraints(),
        key());
    Table removed =
        sql.patch("keyed", new Table().setTableConstraints(Data.nullOf(TableConstraints.class)));
    expect(
        "once removed",
        Optional.ofNullable(removed.getTableConstraints()).map(TableConstraints::getPrimaryKey),
        Optional.empty());
  }

  private void patchAfterCopy() throws IOException {
    Table settings =
        new Table()
            .setLabels(Map.of("team", "a"))
            .setDescription("kept")
            .setTableConstraints(key());
    BigQuerySql sql = create("rebuilt", settings);
    create("replacement", new Table().setSchema(schema(column("added"), column("id"))));
    var copy =
        new JobConfigurationTableCopy()
            .setSourceTable(sql.reference("replacement"))
            .setDestinationTable(sql.reference("rebuilt"))
            .setCreateDisposition("CREATE_NEVER")
            .setWriteDisposition("WRITE_TRUNCATE");
    sql.run(new JobConfiguration().setCopy(copy));
    Table restored = sql.patch("rebuilt", settings);
    expect("the columns", restored.getSchema().getFields().size(), 2);
    settings.forEach((name, value) -> expect(name, restored.get(name), value));
  }

  private void creationTime() throws IOException {
    BigQuerySql sql = create("listed", new Table());
    TableList.Tables listed =
        sql
            .client()
            .tables()
            .list(sql.project(), sql.dataset())
            .setMaxResults(1000L)
            .execute()
            .getTables()
            .stream()
            .filter(table -> table.getTableReference().getTableId().equals("listed"))
            .collect(onlyElement());
    expect("the listed time", listed.getCreationTime(), sql.table("listed").getCreationTime());
  }

  /**
   * The patch comes first, since DML counts towards the limit on patches but is not bound by it.
   */
  private void modifiedTime() throws IOException {
    BigQuerySql sql = create("modified", new Table());
    long created = sql.table("modified").getLastModifiedTime().longValue();
    long last =
        sql.patch("modified", new Table().setDescription("new")).getLastModifiedTime().longValue();
    checkState(last > created, "It did not move with a patch.");
    for (String change :
        List.of(
            "BEGIN TRANSACTION; TRUNCATE TABLE modified; INSERT INTO modified (id) VALUES (1), (2); COMMIT TRANSACTION",
            "UPDATE modified SET id = 3 WHERE id = 2",
            "DELETE FROM modified WHERE id = 1",
            "MERGE modified AS t USING (SELECT 3 AS id) AS s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = 4")) {
      String etag = sql.table("modified").getEtag();
      long ended = sql.run(change).getStatistics().getEndTime();
      Table after = sql.table("modified");
      long now = after.getLastModifiedTime().longValue();
      checkState(!after.getEtag().equals(etag), "The etag did not move with %s", change);
      checkState(now > last, "It did not move with %s", change);
      checkState(now <= ended, "It is %s ms after the end of %s", now - ended, change);
      last = now;
    }
  }

  /** New clustering is the likeliest patch to be followed by work in the background. */
  private void modifiedTimeStays() throws IOException {
    BigQuerySql sql = create("patched", new Table());
    sql.run("INSERT INTO patched (id) SELECT id FROM UNNEST(GENERATE_ARRAY(1, 1000)) AS id");
    Table changes =
        new Table()
            .setLabels(Map.of("team", "a"))
            .setClustering(new Clustering().setFields(List.of("id")));
    BigInteger reported =
        sql.client()
            .tables()
            .patch(sql.project(), sql.dataset(), "patched", changes)
            .execute()
            .getLastModifiedTime();
    expect("the time, read at once", sql.table("patched").getLastModifiedTime(), reported);
    sql.query("SELECT MAX(id) FROM patched");
    if (!scratch.accounts.standIns()) {
      Uninterruptibles.sleepUninterruptibly(Duration.ofMinutes(2));
    }
    expect("the time, read later", sql.table("patched").getLastModifiedTime(), reported);
  }

  /** A table with a primary key cannot be renamed, so the key is removed first and set after. */
  private void twoRenames() throws IOException {
    Table settings =
        new Table()
            .setLabels(Map.of("team", "a"))
            .setDescription("kept")
            .setSchema(schema(column("id").setDescription("kept")))
            .setClustering(new Clustering().setFields(List.of("id")))
            .setRangePartitioning(
                new RangePartitioning()
                    .setField("id")
                    .setRange(
                        new RangePartitioning.Range().setStart(0L).setEnd(100L).setInterval(10L)));
    BigQuerySql sql = create("swapped", new Table().setTableConstraints(key()));
    create("swapped_new", settings);
    sql.run("INSERT INTO swapped (id) VALUES (1)", "INSERT INTO swapped_new (id) VALUES (2)");
    sql.patch("swapped", new Table().setTableConstraints(Data.nullOf(TableConstraints.class)));
    Table before = sql.table("swapped_new");

    sql.run(
        "ALTER TABLE swapped RENAME TO swapped_old", "ALTER TABLE swapped_new RENAME TO swapped");

    Table after = sql.table("swapped");
    expect("the creation time", after.getCreationTime(), before.getCreationTime());
    settings.keySet().forEach(name -> expect(name, after.get(name), before.get(name)));
    expect("the rows", sql.query("SELECT id FROM swapped").single(), "2");
    expect("the old rows", sql.query("SELECT id FROM swapped_old").single(), "1");
    expect(
        "the key, once set",
        sql.patch("swapped", new Table().setTableConstraints(key())).getTableConstraints(),
        key());
  }

  private void spacesInNames() throws IOException {
    BigQuerySql sql = create(" spaced ", new Table().setSchema(schema(column(" id "))));
    sql.run("INSERT INTO ` spaced ` (` id `) VALUES (1)");
    expect(
        "the table",
        sql.query("SELECT * FROM ` spaced `"),
        new Rows(List.of(" id "), List.of(List.of("1"))));
  }

  private void stalePrecondition() throws ExecutionException, InterruptedException {
    DocumentReference document = scratch.document(scratch.name);
    Precondition stale =
        Precondition.updatedAt(document.create(Map.of("n", 1)).get().getUpdateTime());
    document.update(Map.of("n", 2), stale).get();
    Optional<StatusCode.Code> code = Optional.empty();
    try {
      document.update(Map.of("n", 3), stale).get();
    } catch (ExecutionException e) {
      code =
          FluentIterable.from(Throwables.getCausalChain(e))
              .filter(ApiException.class)
              .first()
              .toJavaUtil()
              .map(cause -> cause.getStatusCode().getCode());
    }
    expect("the error", code.orElse(null), StatusCode.Code.FAILED_PRECONDITION);
  }

  /** Creates a table with these settings. Unless they give a schema, it has one column, id. */
  private BigQuerySql create(String name, Table settings) throws IOException {
    BigQuerySql sql = scratch.bigQuery();
    Table table = new Table().setTableReference(sql.reference(name));
    table.putAll(settings);
    table.setSchema(requireNonNullElse(settings.getSchema(), schema(column("id"))));
    sql.client().tables().insert(sql.project(), sql.dataset(), table).execute();
    return sql;
  }

  private static TableSchema schema(TableFieldSchema... columns) {
    return new TableSchema().setFields(List.of(columns));
  }

  private static TableFieldSchema column(String name) {
    return new TableFieldSchema().setName(name).setType("INTEGER");
  }

  private static TableConstraints key() {
    return new TableConstraints()
        .setPrimaryKey(new TableConstraints.PrimaryKey().setColumns(List.of("id")));
  }
}
