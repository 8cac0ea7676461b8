package dev.snowmelt.build;

import com.google.common.collect.Streams;
import io.quarkus.deployment.annotations.BuildStep;
import io.quarkus.deployment.builditem.ApplicationArchivesBuildItem;
import io.quarkus.deployment.builditem.CombinedIndexBuildItem;
import io.quarkus.deployment.builditem.ExtensionSslNativeSupportBuildItem;
import io.quarkus.deployment.builditem.IndexDependencyBuildItem;
import io.quarkus.deployment.builditem.NativeImageFeatureBuildItem;
import io.quarkus.deployment.builditem.nativeimage.JniRuntimeAccessBuildItem;
import io.quarkus.deployment.builditem.nativeimage.NativeImageAllowIncompleteClasspathBuildItem;
import io.quarkus.deployment.builditem.nativeimage.NativeImageResourceBuildItem;
import io.quarkus.deployment.builditem.nativeimage.NativeImageResourceBundleBuildItem;
import io.quarkus.deployment.builditem.nativeimage.NativeImageResourcePatternsBuildItem;
import io.quarkus.deployment.builditem.nativeimage.ReflectiveClassBuildItem;
import io.quarkus.deployment.builditem.nativeimage.RuntimeInitializedClassBuildItem;
import io.quarkus.deployment.builditem.nativeimage.RuntimeInitializedPackageBuildItem;
import io.quarkus.deployment.builditem.nativeimage.ServiceProviderBuildItem;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Build steps, which {@code META-INF/quarkus-build-steps.list} names. They find Snowmelt's own
 * classes and resources. Add a library's missing class to {@code REFLECTED_CLASSES}, a missing
 * resource to {@code libraryResources}, and the package of an object in the image heap to {@code
 * INITIALIZED_AT_RUN_TIME}.
 */
public class NativeImage {
  private static final String SNOWMELT = "dev.snowmelt.";

  /** A template, or any other file among our classes. */
  private static final Pattern OUR_RESOURCE = Pattern.compile("dev/snowmelt/.*\\.(?!class$)\\w+");

  /** Google's REST layer fills its models by reflection. */
  private static final List<String> MODEL_PACKAGES =
      List.of("com.google.api.services.bigquery.", "com.google.api.services.storage.");

  /** What the driver gives to Jackson or loads by name. Google's clients list their own. */
  private static final List<String> REFLECTED_CLASSES =
      List.of(
          "net.snowflake.client.api.driver.SnowflakeDriver",
          "net.snowflake.client.internal.config.SFClientConfig",
          "net.snowflake.client.internal.config.SFClientConfig$CommonProps",
          "net.snowflake.client.internal.core.ConnectionIdentifierShape",
          "net.snowflake.client.internal.core.OpaqueContextDTO",
          "net.snowflake.client.internal.core.ParameterBindingDTO",
          "net.snowflake.client.internal.core.QueryContextDTO",
          "net.snowflake.client.internal.core.QueryContextEntryDTO",
          "net.snowflake.client.internal.core.QueryExecDTO",
          "net.snowflake.client.internal.core.SFTrustManager$OCSPPostReqData",
          "net.snowflake.client.internal.core.auth.ClientAuthnDTO",
          "net.snowflake.client.internal.log.JDK14JCLWrapper",
          "net.snowflake.client.internal.log.SLF4JJCLWrapper",
          "org.apache.commons.logging.impl.Jdk14Logger",
          "org.apache.commons.logging.impl.LogFactoryImpl",
          "org.apache.commons.logging.impl.NoOpLog");

  /** Their static fields hold threads, random generators, native libraries or the environment. */
  private static final List<String> INITIALIZED_AT_RUN_TIME =
      List.of(
          "com.github.luben.zstd",
          "com.google",
          "com.nimbusds",
          "com.sun.jna",
          "dev.failsafe",
          "io.grpc",
          "io.opencensus",
          "io.opentelemetry",
          "net.snowflake",
          "org.apache.http",
          "software.amazon");

  @BuildStep
  List<IndexDependencyBuildItem> models() {
    return Stream.of("google-api-services-bigquery", "google-api-services-storage")
        .map(artifact -> new IndexDependencyBuildItem("com.google.apis", artifact))
        .toList();
  }

  /** All of our classes are registered, so that a new record, enum or command needs no entry. */
  @BuildStep
  ReflectiveClassBuildItem reflection(CombinedIndexBuildItem index) {
    Stream<String> models =
        classes(index).filter(name -> MODEL_PACKAGES.stream().anyMatch(name::startsWith));
    return ReflectiveClassBuildItem.builder(
            Streams.concat(ourClasses(index), models, REFLECTED_CLASSES.stream())
                .toArray(String[]::new))
        .methods()
        .fields()
        .build();
  }

  @BuildStep
  NativeImageFeatureBuildItem encryptedKeys() {
    return new NativeImageFeatureBuildItem(BouncyCastleFeature.class);
  }

  @BuildStep
  JniRuntimeAccessBuildItem zstd() {
    return new JniRuntimeAccessBuildItem(
        false, false, true, "com.github.luben.zstd.ZstdInputStreamNoFinalizer");
  }

  @BuildStep
  NativeImageResourcePatternsBuildItem libraryResources() {
    return NativeImageResourcePatternsBuildItem.builder()
        .includeGlobs(
            "linux/*/libzstd-jni-*.so",
            "mozilla/public-suffix-list.txt",
            "net/snowflake/**/*.properties")
        .build();
  }

  @BuildStep
  NativeImageResourceBuildItem ourResources(ApplicationArchivesBuildItem archives) {
    List<String> names = new ArrayList<>();
    archives
        .getRootArchive()
        .accept(tree -> tree.walk(visit -> names.add(visit.getRelativePath("/"))));
    return new NativeImageResourceBuildItem(
        names.stream().filter(OUR_RESOURCE.asMatchPredicate()).toList());
  }

  @BuildStep
  List<NativeImageResourceBundleBuildItem> bundles() {
    return Stream.of(
            "net.snowflake.client.jdbc.jdbc_error_messages", "net.snowflake.client.jdbc.version")
        .map(NativeImageResourceBundleBuildItem::new)
        .toList();
  }

  /** Quarkus turns off GraalVM's own search for services. */
  @BuildStep
  List<ServiceProviderBuildItem> services() {
    return Stream.of("LoadBalancerProvider", "ManagedChannelProvider", "NameResolverProvider")
        .map(service -> ServiceProviderBuildItem.allProvidersFromClassPath("io.grpc." + service))
        .toList();
  }

  @BuildStep
  List<RuntimeInitializedPackageBuildItem> librariesInitializedAtRunTime() {
    return INITIALIZED_AT_RUN_TIME.stream().map(RuntimeInitializedPackageBuildItem::new).toList();
  }

  /**
   * By class, since Quarkus generates beans in our packages and initialises them while building.
   */
  @BuildStep
  List<RuntimeInitializedClassBuildItem> ourClassesInitializedAtRunTime(
      CombinedIndexBuildItem index) {
    return ourClasses(index).map(RuntimeInitializedClassBuildItem::new).toList();
  }

  /** The clients name optional and excluded libraries on paths that Snowmelt never takes. */
  @BuildStep
  NativeImageAllowIncompleteClasspathBuildItem missingLibraries() {
    return new NativeImageAllowIncompleteClasspathBuildItem("snowmelt");
  }

  @BuildStep
  ExtensionSslNativeSupportBuildItem tls() {
    return new ExtensionSslNativeSupportBuildItem("snowmelt");
  }

  private static Stream<String> ourClasses(CombinedIndexBuildItem index) {
    return classes(index)
        .filter(name -> name.startsWith(SNOWMELT))
        .filter(name -> !name.startsWith(NativeImage.class.getPackageName() + "."));
  }

  private static Stream<String> classes(CombinedIndexBuildItem index) {
    return index.getIndex().getKnownClasses().stream().map(type -> type.name().toString()).sorted();
  }
}
