package dev.snowmelt.snowflake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.table.Identifier;
import java.util.List;
import org.junit.jupiter.api.Test;

class ColumnCatalogTest {
  @Test
  void aSemanticViewMayRepeatAName() {
    var row =
        new ColumnCatalog.ListedColumn(
            new Identifier("SHOP"), new Identifier("METRICS"), "An id", Sample.columns().get(0));

    assertThat(ColumnCatalog.columns(List.of(row, row)).comments()).hasSize(1);
  }
}
