package dev.snowmelt.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Json;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A bad setting is refused with its place and its fix, before Snowflake is asked anything. */
class BadSettingsTest extends Scenario {
  private void assertRefused(String... mentions) {
    assertThat(
            cost(
                Counter.SNOWFLAKE_STATEMENTS,
                () -> call().refused(400, "INVALID_CONFIG", mentions)))
        .isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          schema_name_patterns | '.*'               | keep one
          schema               | ''                 | or schema_name_patterns is required
          naming               | 'SNAKE'            | SNAKE_CASE
          write_mode           | 'REPLACE'          | HISTORY
          on_missing_table     | 'IGNORE'           | KEEP
          synced_at_column     | '_PARTITIONTIME'   | such as _synced_at
          destination_project  | 'a/b'              | a project's id
          dataset_location     | 'E U'              | such as EU
          hash_salt_file       | 'salt.txt'         | an absolute path
          hash_columns         | ['T.V']            | openssl rand
          exclude_columns      | ['SSN']            | TABLE.COLUMN
          exclude_columns      | '*.SSN;*.EMAIL'    | Write a list
          exclude_columns      | ['*.SSN, EMAIL']   | Write a list
          exclude_columns      | ['*.A,B']          | no table or quotes
          exclude_columns      | ['*.PEOPLE.SSN']   | no table or quotes
          exclude_columns      | ['*.\\'ssn\\'']    | no table or quotes
          """)
  void aBadParameter(String name, String value, String fix) {
    configure(name, Json.parse(value.replace('\'', '"')));

    assertRefused(id + ".json: params.", name, fix);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          d_{schema}        | dataset_location is required
          {schema}_{schema} | at most one {schema}
          d_{table}         | at most one {schema}
          """)
  void aBadDataset(String dataset, String fix) {
    sandbox.writeTransfer(id, dataset, Map.of("database", "MY_DB", "schema_name_patterns", ".*"));

    assertRefused(fix);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'where': 'REGION = 1'                                 | where must be a list of JSON objects
          'where': {'column': 'A', 'in': [1]}                   | where must be a list of JSON objects
          'where': [{'in': [1]}]                                | where[0].column is required
          'where': [{'column': 'A'}]                            | needs beside it either in
          'where': [{'column': 'A', 'equals': 1}]               | where[0].equals is unknown
          'where': [{'column': 'A', 'in': [1], 'notIn': [2]}]   | needs beside it either in
          'where': [{'column': 'A', 'notIn': []}]               | where[0].notIn must be one or more
          'where': [{'column': 'A', 'in': [1, null]}]           | NULL passes no condition
          'where': [{'column': 'A', 'notIn': 'US, CA'}]         | write it as a list
          'where': [{'column': 'A', 'from': [1, 2]}]            | where[0].from must be a single value
          'where': [{'column': 'A', 'from': 1, 'before': ''}]   | where[0].before must be a single value
          'paused': 'until May'                                 | paused must be true or false
          """)
  void aBadEntry(String entry, String fix) {
    configure("custom_schema_file_path", schemaFile("{'originalName': 'T', " + entry + "}"));

    assertRefused(id + ".schema.json: databases[0].tables[0].", fix);
  }
}
