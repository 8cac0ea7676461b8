package dev.snowmelt.table.mapping;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.snowmelt.table.Condition;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceType;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilterConflictTest {
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          NUMBER,        FROM 10; BEFORE 10,                 true
          NUMBER,        FROM 9; BEFORE 10,                  false
          NUMBER,        IN 1 2; IN 2 3; IN 1 3,             true
          NUMBER,        IN 1 5 9; FROM 2; BEFORE 9; NOT_IN 5, true
          NUMBER,        IN -1; IN 1,                        true
          NUMBER,        IN 1 2; NOT_IN 1,                   false
          FLOAT,         IN 0.1; IN 0.10000000000000000001,  false
          BOOLEAN,       NOT_IN true false,                  true
          DATE,          FROM 2026-03-02; BEFORE 2026-03-01, true
          TIME,          FROM 10:00:00; BEFORE 10:00:00.5,   false
          TIMESTAMP_LTZ, IN 2026-03-01T10:00:00; BEFORE 2026-03-01T10:00:00, true
          UUID,          IN 0A; IN 0a,                       false
          TEXT,          IN EU; IN US,                       true
          TEXT,          IN Köln; NOT_IN Köln,               true
          TEXT,          FROM 2026-03; BEFORE 2025-12,       true
          # A collation can meet each of these.
          TEXT,          IN EU; IN e-u,                      false
          TEXT,          IN Köln; IN Koln,                   false
          TEXT,          FROM a; BEFORE B,                   false
          """)
  void onlyACertainConflictCounts(SourceType.Kind kind, String filter, boolean conflict) {
    List<Condition> conditions =
        Splitter.on("; ")
            .splitToStream(filter)
            .map(Splitter.on(' ')::splitToList)
            .map(
                words ->
                    new Condition(
                        new Identifier("X"),
                        kind,
                        Condition.Operator.valueOf(words.get(0)),
                        words.subList(1, words.size())))
            .toList();

    assertThat(FilterConflict.in(conditions)).isEqualTo(conflict);
  }
}
