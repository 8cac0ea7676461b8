package dev.snowmelt.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import com.samskivert.mustache.Escapers;
import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.Template;
import dev.snowmelt.report.DirectionMarks;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.StringUtils;

/** Renders pages, which have no scripts and no external assets. Every value is escaped. */
final class Templates {
  private static final Mustache.Compiler COMPILER =
      Mustache.compiler()
          .nullValue("")
          .emptyStringIsFalse(true)
          .withFormatter(Words::of)
          .withEscaper(text -> Escapers.HTML.escape(DirectionMarks.spelledOut(text)))
          .withLoader(Templates::source);
  private static final Map<String, Template> COMPILED = new ConcurrentHashMap<>();

  private Templates() {}

  /** The template reads {@code page} by the names of its methods. */
  static String render(String name, Request request, String title, Object page) {
    var html = new StringWriter();
    COMPILED
        .computeIfAbsent(name, COMPILER::loadTemplate)
        .execute(page, Map.of("root", root(request.path()), "title", title), html);
    return html.toString();
  }

  /** The overview's address as seen from a path, so that links work under any prefix. */
  private static String root(String path) {
    int depth = StringUtils.countMatches(path, '/') - 1;
    return depth < 1 ? "./" : "../".repeat(depth);
  }

  private static Reader source(String name) throws IOException {
    return Resources.asCharSource(Resources.getResource(Templates.class, name + ".html"), UTF_8)
        .openStream();
  }
}
