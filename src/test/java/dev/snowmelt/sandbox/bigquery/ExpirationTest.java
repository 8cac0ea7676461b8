package dev.snowmelt.sandbox.bigquery;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.services.bigquery.model.Dataset;
import com.google.cloud.bigquery.CopyJobConfiguration;
import com.google.cloud.bigquery.JobInfo;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpirationTest extends BigQueryScenario {
  private static final long DAY = Duration.ofDays(1).toMillis();

  /** Rows that are 0, 5 and 50 days old, and one with no date. */
  private static final String DAYS =
      """
      CREATE TABLE d.%s PARTITION BY day %s AS
      SELECT age, DATE_SUB(DATE(CURRENT_TIMESTAMP()), INTERVAL age DAY) AS day
      FROM UNNEST([0, 5, 50, NULL]) age""";

  private String ages(String table) {
    return sql("SELECT age FROM d." + table + " ORDER BY age");
  }

  private void defaults(Dataset settings) throws IOException {
    rest.datasets().patch("sandbox", "d", settings).execute();
  }

  private Long partitionExpiration(String table) throws IOException {
    return table(table).getTimePartitioning().getExpirationMs();
  }

  @Test
  void oldRowsVanishAsTheyAreWrittenAndOthersAsTimePasses() throws IOException {
    sql(DAYS.formatted("t", "OPTIONS (partition_expiration_days = 10)"));
    assertThat(ages("t")).isEqualTo("null; 0; 5");
    assertThat(
            sql(
                """
                DECLARE seen INT64; BEGIN TRANSACTION; INSERT d.t VALUES (9, '2001-01-01');
                SET seen = (SELECT COUNT(*) FROM d.t); COMMIT; SELECT seen"""))
        .isEqualTo("3");

    environment.clock().advance(Duration.ofDays(7));

    assertThat(table("t").getNumRows()).isEqualTo(2);
    assertThat(ages("t")).isEqualTo("null; 0");
  }

  @Test
  void aNewExpirationAppliesAtOnceAndClearingItBringsNothingBack() throws IOException {
    sql(DAYS.formatted("t", ""));
    patch("t", "{\"timePartitioning\": {\"expirationMs\": \"" + 10 * DAY + "\"}}");
    sql("ALTER TABLE d.t SET OPTIONS (partition_expiration_days = NULL)");
    environment.clock().advance(Duration.ofDays(100));

    assertThat(ages("t")).isEqualTo("null; 0; 5");
  }

  @ParameterizedTest
  @CsvSource({"TIMESTAMP, HOUR", "TIMESTAMP, DAY", "DATETIME, DAY", "DATE, DAY"})
  void aPartitionsTimeCountsFromItsEnd(String type, String unit) {
    ChronoUnit span = ChronoUnit.valueOf(unit + "S");
    var now = environment.clock().now();
    environment.clock().advance(Duration.between(now, now.truncatedTo(span).plus(1, span)));
    sql(
        """
        CREATE TABLE d.t PARTITION BY %1$s_TRUNC(x, %2$s) OPTIONS (partition_expiration_days = 0.25)
        AS SELECT CAST(CURRENT_TIMESTAMP() AS %1$s) AS x"""
            .formatted(type, unit));

    environment.clock().advance(span.getDuration().plusHours(6).minusMinutes(5));
    assertThat(sql("SELECT COUNT(*) FROM d.t")).isEqualTo("1");
    environment.clock().advance(Duration.ofMinutes(5));
    assertThat(sql("SELECT COUNT(*) FROM d.t")).isEqualTo("0");
  }

  @Test
  void onlyANewTablePartitionedByTimeTakesTheDefaultAndThenNotThatForTables() throws IOException {
    sql(DAYS.formatted("earlier", ""));
    defaults(
        new Dataset().setDefaultPartitionExpirationMs(10 * DAY).setDefaultTableExpirationMs(DAY));
    sql(DAYS.formatted("later", ""));
    sql(DAYS.formatted("own", "OPTIONS (partition_expiration_days = 2)"));
    sql("CREATE TABLE d.ranges (id INT64) PARTITION BY RANGE_BUCKET(id, GENERATE_ARRAY(0, 9, 1))");

    assertThat(ages("earlier")).isEqualTo("null; 0; 5; 50");
    assertThat(ages("later")).isEqualTo("null; 0; 5");
    assertThat(ages("own")).isEqualTo("null; 0");
    assertThat(table("later").getExpirationTime()).isNull();
    assertThat(table("ranges").getExpirationTime()).isNotNull();
  }

  @Test
  void aSnapshotTakesItsDatasetsDefaultAndACopyKeepsItsSources() throws IOException {
    sql(DAYS.formatted("t", "OPTIONS (partition_expiration_days = 100)"));
    sql("CREATE SNAPSHOT TABLE d.lasting CLONE d.t");
    defaults(new Dataset().setDefaultPartitionExpirationMs(10 * DAY));
    sql("CREATE SNAPSHOT TABLE d.thinned CLONE d.t");
    run(CopyJobConfiguration.of(id("copied"), id("t")));

    assertThat(partitionExpiration("lasting")).isNull();
    assertThat(ages("thinned")).isEqualTo("null; 0; 5");
    assertThat(partitionExpiration("copied")).isEqualTo(100 * DAY);
    assertThat(partitionExpiration("t")).isEqualTo(100 * DAY);
  }

  @Test
  void anOverwrittenTableKeepsItsOwn() throws IOException {
    sql(DAYS.formatted("t", "OPTIONS (partition_expiration_days = 10)"));
    sql(DAYS.formatted("source", ""));

    run(
        CopyJobConfiguration.newBuilder(id("t"), id("source"))
            .setWriteDisposition(JobInfo.WriteDisposition.WRITE_TRUNCATE)
            .build());

    assertThat(partitionExpiration("t")).isEqualTo(10 * DAY);
  }

  @Test
  void aTableVanishesAtItsDatasetsDefaultUnlessThatIsCleared() throws IOException {
    defaults(new Dataset().setDefaultTableExpirationMs(DAY));
    sql("CREATE TABLE d.gone (id INT64); CREATE TABLE d.kept (id INT64)");
    sql("CREATE SNAPSHOT TABLE d.snapshot CLONE d.kept");
    patch("kept", "{\"expirationTime\": null}");

    environment.clock().advance(Duration.ofHours(25));

    assertRefused("SELECT * FROM d.gone", "Not found");
    assertThat(client.listTables("d").iterateAll())
        .extracting(table -> table.getTableId().getTable())
        .containsExactly("kept");
  }

  @Test
  void aRenamedTableTakesTheDefaultsFromItsOldCreationTime() throws IOException {
    sql("CREATE TABLE d.old (id INT64)");
    sql(DAYS.formatted("days", ""));
    environment.clock().advance(Duration.ofDays(2));
    sql("CREATE TABLE d.young (id INT64)");
    defaults(
        new Dataset().setDefaultPartitionExpirationMs(10 * DAY).setDefaultTableExpirationMs(DAY));

    sql(
        "ALTER TABLE d.old RENAME TO a; ALTER TABLE d.young RENAME TO b; ALTER TABLE d.days RENAME TO c");

    assertThat(statusOf(() -> table("a"))).isEqualTo(404);
    assertThat(table("b").getExpirationTime()).isEqualTo(table("b").getCreationTime() + DAY);
    assertThat(ages("c")).isEqualTo("null; 0; 5");
  }

  @Test
  void anExpirationMustBePositiveAndOfPartitionsByTime() {
    assertRefused(DAYS.formatted("t", "OPTIONS (partition_expiration_days = 0)"), "positive");
    assertRefused(
        "CREATE TABLE d.t (id INT64) PARTITION BY RANGE_BUCKET(id, GENERATE_ARRAY(0, 9, 1))"
            + " OPTIONS (partition_expiration_days = 1)",
        "partitioned by time");
  }
}
