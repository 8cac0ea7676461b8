package dev.snowmelt.sandbox.bigquery;

import dev.snowmelt.sandbox.sql.Expr;
import dev.snowmelt.sandbox.sql.Parser;
import dev.snowmelt.sandbox.sql.Tokens;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads CREATE, ALTER and DROP. */
final class DefinitionParser {
  private final Tokens in;
  private final Parser parser;

  DefinitionParser(Tokens in, Parser parser) {
    this.in = in;
    this.parser = parser;
  }

  Statement.Definition definition() {
    if (in.accept("ALTER", "TABLE")) {
      boolean ifExists = ifExists();
      List<String> table = in.path();
      return in.accept("RENAME", "TO")
          ? new Statement.RenameTable(table, ifExists, in.name())
          : new Statement.Alter(table, ifExists, in.list(this::alteration));
    } else if (in.accept("DROP")) {
      return drop();
    }
    in.expect("CREATE");
    boolean replace = in.accept("OR", "REPLACE");
    boolean temporary = in.accept("TEMP") || in.accept("TEMPORARY");
    boolean view = !temporary && in.accept("VIEW");
    boolean policy = !temporary && !view && in.accept("ROW", "ACCESS", "POLICY");
    boolean snapshot = !replace && !temporary && !view && !policy && in.accept("SNAPSHOT");
    if (!view && !policy) {
      in.expect("TABLE");
    }
    Statement.OnExisting onExisting =
        replace
            ? Statement.OnExisting.REPLACE
            : in.accept("IF", "NOT", "EXISTS")
                ? Statement.OnExisting.SKIP
                : Statement.OnExisting.FAIL;
    if (policy) {
      return policy(onExisting);
    }
    List<String> table = in.path();
    if (snapshot) {
      in.expect("CLONE");
      return new Statement.CreateSnapshot(table, onExisting, in.path(), options());
    } else if (view) {
      Map<String, Expr> options = options();
      in.expect("AS");
      return new Statement.CreateView(table, onExisting, options, textOf(parser::query));
    }
    List<Statement.ColumnDefinition> columns = new ArrayList<>();
    List<String> key = new ArrayList<>();
    if (in.accept("(")) {
      do {
        if (in.accept("PRIMARY", "KEY")) {
          key.addAll(in.parenthesized(in::name));
          in.expect("NOT", "ENFORCED");
        } else {
          columns.add(column());
        }
      } while (in.accept(","));
      in.expect(")");
    }
    Expr partitionBy = in.accept("PARTITION", "BY") ? parser.expression() : null;
    List<String> clusterBy = in.accept("CLUSTER", "BY") ? in.list(in::name) : List.of();
    return new Statement.CreateTable(
        table,
        temporary,
        onExisting,
        columns,
        key,
        partitionBy,
        clusterBy,
        options(),
        in.accept("AS") ? parser.query() : null);
  }

  private Statement.Definition policy(Statement.OnExisting onExisting) {
    String name = in.name();
    List<String> table = on();
    if (in.accept("GRANT", "TO")) {
      in.parenthesized(in::string);
    }
    in.expect("FILTER", "USING", "(");
    String filter = textOf(parser::expression);
    in.expect(")");
    return new Statement.CreatePolicy(name, table, onExisting, filter);
  }

  private Statement.Definition drop() {
    if (in.accept("ALL", "ROW", "ACCESS", "POLICIES")) {
      return new Statement.DropPolicy(null, on(), true);
    } else if (in.accept("ROW", "ACCESS", "POLICY")) {
      boolean ifExists = ifExists();
      return new Statement.DropPolicy(in.name(), on(), ifExists);
    }
    String type = in.accept("VIEW") ? "VIEW" : in.accept("SNAPSHOT") ? "SNAPSHOT" : "TABLE";
    if (!type.equals("VIEW")) {
      in.expect("TABLE");
    }
    boolean ifExists = ifExists();
    return new Statement.Drop(type, in.path(), ifExists);
  }

  private Statement.Alteration alteration() {
    if (in.accept("ADD", "COLUMN")) {
      boolean lenient = in.accept("IF", "NOT", "EXISTS");
      return new Statement.AddColumn(column(), lenient);
    } else if (in.at("SET", "OPTIONS") && in.accept("SET")) {
      return new Statement.SetOptions(options());
    }
    if (!in.at("DROP") && !in.at("RENAME") && !in.at("ALTER")) {
      throw in.unexpected();
    }
    String verb = in.keyword();
    in.expect("COLUMN");
    boolean lenient = ifExists();
    return new Statement.AlterColumn(in.name(), lenient, change(verb));
  }

  private Statement.ColumnChange change(String verb) {
    if (verb.equals("DROP")) {
      return new Statement.DropColumn();
    } else if (verb.equals("RENAME")) {
      in.expect("TO");
      return new Statement.Rename(in.name());
    } else if (in.accept("DROP", "NOT", "NULL")) {
      return new Statement.DropNotNull();
    } else if (in.at("SET", "OPTIONS") && in.accept("SET")) {
      return new Statement.SetColumnOptions(options());
    }
    in.expect("SET", "DATA", "TYPE");
    return new Statement.Retype(parser.type());
  }

  private Statement.ColumnDefinition column() {
    return new Statement.ColumnDefinition(
        in.name(), parser.type(), in.accept("NOT", "NULL"), options());
  }

  private Map<String, Expr> options() {
    Map<String, Expr> options = new LinkedHashMap<>();
    if (in.accept("OPTIONS", "(")) {
      in.listUpTo(")", this::option)
          .forEach(option -> options.put(option.getKey(), option.getValue()));
    }
    return options;
  }

  private Map.Entry<String, Expr> option() {
    String name = in.keyword().toLowerCase(Locale.ROOT);
    in.expect("=");
    return Map.entry(name, parser.expression());
  }

  private List<String> on() {
    in.expect("ON");
    return in.path();
  }

  private boolean ifExists() {
    return in.accept("IF", "EXISTS");
  }

  private String textOf(Runnable read) {
    int mark = in.mark();
    read.run();
    return in.textSince(mark);
  }
}
