package dev.snowmelt;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import dev.snowmelt.table.Layout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The order and the size of the product's packages. */
class ArchitectureTest {
  /** Lowest first. */
  private static final List<String> CORE =
      List.of(
          "table", "error", "config", "state", "report", "spi", "call", "plan", "batch", "action");

  private static final List<String> ADAPTERS =
      List.of("snowflake", "bigquery", "firestore", "storage", "pubsub");
  private static final List<String> FRONT_ENDS = List.of("http", "cli");
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .importUrl(Layout.class.getProtectionDomain().getCodeSource().getLocation());

  /** Adapters never use each other, and neither do the front ends. */
  @Test
  void eachPackageUsesOnlyThoseBelowIt() {
    List<List<String>> levels = new ArrayList<>(CORE.stream().map(List::of).toList());
    levels.addAll(List.of(ADAPTERS, List.of("app"), FRONT_ENDS));
    LayeredArchitecture layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
    List<String> below = new ArrayList<>();
    for (List<String> level : levels) {
      for (String name : level) {
        layers = layers.layer(name).definedBy(packageOf(name));
        layers =
            below.isEmpty()
                ? layers.whereLayer(name).mayNotAccessAnyLayer()
                : layers.whereLayer(name).mayOnlyAccessLayers(below.toArray(String[]::new));
      }
      below.addAll(level);
    }

    layers.ensureAllClassesAreContainedInArchitecture().check(PRODUCT);
  }

  @Test
  void theActionsHaveNoCycle() {
    slices().matching("dev.snowmelt.action.(*)..").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void theCoreKnowsNoClient() {
    noClasses()
        .that()
        .resideInAnyPackage(CORE.stream().map(ArchitectureTest::packageOf).toArray(String[]::new))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "com.google.cloud..", "com.google.api..", "net.snowflake..", "java.sql..")
        .check(PRODUCT);
  }

  @Test
  void noPackageHasOver22FilesOrAQuarterOfTheLines() throws IOException {
    ListMultimap<Path, Integer> lengths = ArrayListMultimap.create();
    for (Path file : files("src/main/java")) {
      lengths.put(file.getParent(), Files.readAllLines(file).size());
    }
    int quarter = sum(lengths.values()) / 4;

    assertThat(lengths.asMap())
        .allSatisfy(
            (folder, files) -> {
              assertThat(files).as("files in %s", folder).hasSizeLessThanOrEqualTo(22);
              assertThat(sum(files)).as("lines in %s", folder).isLessThanOrEqualTo(quarter);
            });
  }

  @Test
  void theSandboxImportsNothingFromTheProduct() throws IOException {
    assertThat(files("src/sandbox"))
        .isNotEmpty()
        .allSatisfy(
            file ->
                assertThat(file)
                    .content(UTF_8)
                    .doesNotContainPattern("import (static )?dev\\.snowmelt\\.(?!sandbox)"));
  }

  private static String packageOf(String name) {
    return "dev.snowmelt." + name + "..";
  }

  private static int sum(Collection<Integer> numbers) {
    return numbers.stream().mapToInt(Integer::intValue).sum();
  }

  private static List<Path> files(String folder) throws IOException {
    try (Stream<Path> all = Files.walk(Path.of(folder))) {
      return all.filter(Files::isRegularFile).toList();
    }
  }
}
