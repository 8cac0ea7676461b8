package dev.snowmelt.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A setting that is nearly right is accepted, or answered with the text to write instead. */
class NearMissTest extends Scenario {
  @BeforeEach
  void create() {
    source("CREATE TABLE orders(id INT)", "CREATE TABLE t(id INT)", "CREATE TABLE u(id INT)");
  }

  @Test
  void patternsMayBeAList() {
    configure("table_name_patterns", List.of("ord.*", "t"));

    assertThat(run("action", "plan").tables()).containsExactly("ORDERS", "T");
  }

  @Test
  void namesThatAreJoinedByCommasGetTheirList() {
    configure("schema", "", "schema_name_patterns", "SHOP, CRM");
    call().refused(400, "INVALID_CONFIG", "write [\"SHOP\",\"CRM\"]");

    configure("schema", "SHOP,CRM");
    assertThat(call().body().at("/error/message").asText())
        .contains("\"schema_name_patterns\": [\"SHOP\",\"CRM\"]");
  }

  @Test
  void aTablePatternWithASchemaGetsTheBareNameAndNoGrant() {
    configure("table_name_patterns", id + ".ORDERS");

    call().refused(400, "INVALID_CONFIG", "without its schema: write ORDERS");
    assertThat(call("action", "check").toString()).contains("write ORDERS").doesNotContain("GRANT");
  }

  @Test
  void anOriginalNameWithASchemaGetsBothFields() {
    String file = schemaFile("{'originalName': '" + id + ".ORDERS'}");
    configure("schema", "", "schema_name_patterns", id, "custom_schema_file_path", file);

    call()
        .refused(400, "INVALID_CONFIG", "\"schema\": \"" + id + "\", \"originalName\": \"ORDERS\"");
  }
}
