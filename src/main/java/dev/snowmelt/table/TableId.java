package dev.snowmelt.table;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Which Snowflake table is meant, within one transfer.
 *
 * @param schema null in a transfer that has the setting {@code schema}. Its tables are known by
 *     name alone, so they keep their labels and state when that setting changes
 */
public record TableId(@Nullable Identifier schema, Identifier name) implements Comparable<TableId> {
  private static final Comparator<TableId> ORDER =
      Comparator.comparing(TableId::schema, Comparator.nullsFirst(Comparator.naturalOrder()))
          .thenComparing(TableId::name);

  /** A table of a transfer that has one schema. */
  public static TableId of(String name) {
    return new TableId(null, new Identifier(name));
  }

  /**
   * As reports and calls write it: TABLE, or SCHEMA.TABLE with quotes round a part that has a dot.
   */
  @JsonValue
  public String text() {
    return schema == null ? name.text() : part(schema) + "." + part(name);
  }

  private static String part(Identifier part) {
    return part.text().contains(".") ? part.sql() : part.text();
  }

  /** Stands for the table in users' labels and document ids, so it must never change. */
  public String digest(int digits) {
    return Digest.of(schema == null ? name.text() : schema.text() + '\0' + name.text(), digits);
  }

  @Override
  public int compareTo(TableId other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return text();
  }

  /** Finds tables by the names that a user wrote. */
  public static final class Index {
    private final Map<String, List<TableId>> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    public Index(Collection<TableId> tables) {
      tables.forEach(t -> byName.computeIfAbsent(t.text(), name -> new ArrayList<>()).add(t));
    }

    /** The table of exactly this name, or else all that differ from it only in case. */
    public List<TableId> find(String written) {
      List<TableId> found = byName.getOrDefault(written, List.of());
      List<TableId> exact = found.stream().filter(table -> table.text().equals(written)).toList();
      return exact.isEmpty() ? found : exact;
    }

    /** The tables of those names that each mean exactly one. */
    public Set<TableId> all(List<String> written) {
      return written.stream().flatMap(name -> one(name).stream()).collect(toSet());
    }

    /** Empty unless exactly one is found. */
    public Optional<TableId> one(String written) {
      return Optional.of(find(written))
          .filter(found -> found.size() == 1)
          .map(found -> found.get(0));
    }
  }
}
