package dev.snowmelt.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.cli.Terminal.Result;
import dev.snowmelt.cli.deploy.TransferFolder;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.deploy.Worksheet;
import dev.snowmelt.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class InitCommandTest {
  private final Terminal terminal = new Terminal();
  private Path transfers;

  @BeforeEach
  void startIn(@TempDir Path dir) {
    terminal.directory = dir;
    transfers = dir.resolve("transfers");
  }

  @Test
  void itAsksForWhatIsMissingOrWrongAndNotForWhatTheFolderKnows() {
    terminal.typed = "my-erp\nhttps://a-b.snowflakecomputing.com\na-b\ndb\neurope-west1\n";
    assertThat(terminal.run("init", "--project=my-project").err()).contains("no valid --account");
    terminal.typed = "";
    assertThat(terminal.run("init", "crm", "--account=a-b", "--database=crm").status()).isZero();

    assertThat(TransferFolder.read(transfers).transfers())
        .extracting(t -> t.datasets().destination() + " " + t.stage().location())
        .containsExactly(
            "crm_{schema} gs://my-project-snowmelt-staging/crm/",
            "my_erp_{schema} gs://my-project-snowmelt-staging/my-erp/");
    assertThat(
            terminal.run("init", "hr", "--account=a-b", "--database=hr", "--project=another").err())
        .contains("have the project my-project");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "db\nDROP DATABASE prod;", "db\u2028DROP DATABASE prod;"})
  void withNoTerminalABadValueWritesNothing(String database) {
    assertThat(init(database).err()).contains("--database");
    assertThat(transfers).doesNotExist();
  }

  @Test
  void itNeverOverwrites() throws IOException {
    Files.writeString(Files.createDirectory(transfers).resolve("erp.sql"), "mine");

    assertThat(init("db").status()).isEqualTo(2);

    assertThat(transfers.toFile().list()).containsExactly("erp.sql");
    assertThat(transfers.resolve("erp.sql")).hasContent("mine");
  }

  @Test
  void aNameStaysTextInBothFiles(@TempDir Path dir) throws IOException {
    String name = "my-staging\"; DROP ROLE x; --'\\ $1 $$ %s";
    init(name);

    Transfer transfer = TransferFolder.read(transfers).transfers().get(0);
    assertThat(transfer.database().text()).isEqualTo(name);
    try (Sandbox sandbox = Sandbox.start(dir)) {
      var snowflake = sandbox.snowflakeClient();
      String database = transfer.database().sql();
      snowflake.execute(
          "CREATE DATABASE " + database, "CREATE TABLE " + database + ".public.t (id INT)");
      assertThat(Worksheet.run(snowflake, transfers.resolve("erp.sql")))
          .endsWith("ALTER TABLE " + database + ".\"PUBLIC\".\"T\" SET CHANGE_TRACKING = TRUE;");
    }
  }

  @Test
  void eachDeploymentHasItsOwnNamesInSnowflake(@TempDir Path other) throws IOException {
    init("db");
    terminal.directory = other;
    init("db", "--name=second");

    assertThat(transfer(transfers).account().user()).isEqualTo("SNOWMELT_MY_PROJECT");
    assertThat(transfer(other.resolve("transfers")).account().user())
        .isEqualTo("SECOND_MY_PROJECT");
    assertThat(Files.readString(other.resolve("transfers/erp.sql")))
        .contains(
            "ALTER USER SECOND_MY_PROJECT SET",
            "SECOND_MY_PROJECT_GCS",
            "gcs://my-project-second-staging/")
        .doesNotContain("SNOWMELT");
  }

  @Test
  void aFolderKeepsTheUserThatHasItsIdentity() throws IOException {
    init("db");
    Path file = transfers.resolve("erp.json");
    Files.writeString(file, Files.readString(file).replace("SNOWMELT_MY_PROJECT", "SNOWMELT"));

    terminal.run("init", "crm", "--account=a-b", "--database=CRM");
    assertThat(transfer(transfers.resolve("crm.json")).account().user()).isEqualTo("SNOWMELT");
  }

  @ParameterizedTest
  @CsvSource({
    "--account, https://app.snowflake.com/myorg/myaccount, Snowsight's address",
    "--account, app.snowflake.com, Snowsight's address",
    "--database, ${SF_DB}, never filled in",
    "--project, example.com:my-project, has a domain",
    "--region, EU, give it as --location"
  })
  void aCommonMistakeIsNamed(String option, String value, String cause) {
    var options =
        new HashMap<>(
            Map.of(
                "--account",
                "a-b",
                "--database",
                "DB",
                "--project",
                "my-project",
                "--region",
                "us-east4"));
    options.put(option, value);
    List<String> words = new ArrayList<>(List.of("init", "erp"));
    options.forEach((key, given) -> words.add(key + "=" + given));

    assertThat(terminal.run(words.toArray(String[]::new)).err()).contains(cause);
    assertThat(transfers).doesNotExist();
  }

  @Test
  void theBudgetIsAThousandDollarsUnlessGiven() {
    assertThat(init("DB").out()).contains("monthly_budget is $1000:", "less often");
    assertThat(transfer(transfers).monthlyBudget()).isEqualTo(1000);
    assertThat(terminal.run("init", "--help").out()).contains("--budget", "1000");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "250|250",
        "$1,000|1000",
        "1000.50|1000.50",
        "0.5|0.5",
        "007|7",
        "999,999,999.99|999999999.99"
      })
  void aBudgetIsWrittenAsANumber(String given, String written) throws IOException {
    assertThat(init("DB", "--budget", given).out()).contains("monthly_budget is $" + written + ":");
    assertThat(Files.readString(transfers.resolve("erp.json")))
        .contains("\"monthly_budget\": " + written + ",");
    assertThat(transfer(transfers).monthlyBudget()).isEqualTo(Double.valueOf(written));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "0|must be above 0",
        "$0.00|must be above 0",
        "-5|must be above 0",
        "1k|all of its digits",
        ",000|leave out the $",
        "99,50|such as 250",
        "1.000|such as 250",
        "1e3|such as 250",
        "NaN|such as 250",
        "1000000000|such as 250",
        "''|is missing"
      })
  void aBudgetThatIsNoPositiveAmountWritesNothing(String given, String cause) {
    var refused = init("DB", "--budget=" + given);
    assertThat(refused.status()).isEqualTo(2);
    assertThat(refused.err()).contains("--budget", cause);
    assertThat(transfers).doesNotExist();
  }

  @Test
  void itSaysHowSnowflakeReadsALowerCaseName() {
    assertThat(init("my_db").err()).contains("reads my_db as MY_DB", "--database '\"my_db\"'");
  }

  @Test
  void theLocationIsRememberedInAFileThatWindowsMaySave() throws IOException {
    init("DB", "--location=EU");
    Path file = transfers.resolve("deployment.properties");
    Files.writeString(
        file, "\uFEFF" + Files.readString(file).replace("=", " = ").replace("\n", " \r\n"));

    assertThat(terminal.run("init", "crm", "--account=A.B", "--database=CRM").err()).isEmpty();
    assertThat(transfer(transfers.resolve("crm.json")).datasets().location()).isEqualTo("EU");
    assertThat(transfers.resolve("crm.json")).content().contains("\"a-b\"");

    Files.writeString(file, "project=my-project\nproject=another\n");
    assertThat(terminal.run("init", "hr", "--account=a-b", "--database=HR").err())
        .contains("deployment.properties", "repeated key, project");
  }

  private static Transfer transfer(Path path) {
    return TransferFolder.read(path).transfers().get(0);
  }

  private Result init(String database, String... more) {
    List<String> words =
        new ArrayList<>(
            List.of(
                "init", "erp", "--account=a-b", "--project=my-project", "--region=europe-west1"));
    words.addAll(List.of("--database", database));
    words.addAll(List.of(more));
    return terminal.run(words.toArray(String[]::new));
  }
}
