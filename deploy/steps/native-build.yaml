# Builds the native executable and smoke-tests it. `deploy/deploy --native` submits this.
steps:
  - id: prepare
    name: maven:3.9-eclipse-temurin-17
    script: >-
      ./mvnw --batch-mode --no-transfer-progress package -Dnative -Dquarkus.native.sources-only=true
      -Dquarkus.native.container-build=true -Dquarkus.native.builder-image=graalvm

  # Quarkus has written the name of the GraalVM image that suits its version, and the arguments.
  - id: compile
    # Some later clients refuse the old API of Cloud Build's Docker daemon.
    name: docker:28-cli
    dir: target/native-sources
    script: >-
      docker run --rm --user=0 --volume="$PWD:/project" --workdir=/project --entrypoint=native-image
      "$(cat native-builder.image)" $(cat native-image.args)

  - id: smoke-test
    name: maven:3.9-eclipse-temurin-17
    script: deploy/smoke-test "$PWD/target/native-sources/snowmelt-runner"

artifacts:
  objects:
    location: ${_OUTPUT}
    paths: [target/native-sources/snowmelt-runner]

timeout: 3600s
options:
  # The compiler needs about 7 GB, and the smaller machines have 8 GB in all.
  machineType: E2_HIGHCPU_32
  logging: CLOUD_LOGGING_ONLY
