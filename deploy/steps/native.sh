# shellcheck shell=bash
# The native executable. It is deployed only after it has passed the smoke test, here or in Cloud Build.

test_executable() {
  [[ $(uname -sm) == "Linux x86_64" ]] ||
    fail "Cloud Run needs a Linux x86_64 executable, which this machine cannot test. Use --native instead of --executable."
  [[ -f $executable && -x $executable ]] || fail "There is no executable at $executable."
  step "Smoke-testing the executable"
  "$here/smoke-test" "$(cd "$(dirname "$executable")" && pwd)/$(basename "$executable")" ||
    fail "The executable failed its smoke test. Nothing was changed."
}

# Builds and tests the executable in Cloud Build, and downloads it to the path $1.
build_executable() {
  local bucket=gs://$project-$name-builds sources=$scratch/sources
  in_project "$bucket" || new_bucket "$bucket" "$region" --soft-delete-duration=0
  echo '{"rule": [{"action": {"type": "Delete"}, "condition": {"age": 3}}]}' >"$scratch/builds-lifecycle.json"
  change gcloud storage buckets update "$bucket" --lifecycle-file="$scratch/builds-lifecycle.json"
  grant_on_bucket "$bucket" "$build_account" roles/storage.objectAdmin
  # Named one by one, so that transfer files and keys kept in the checkout are not uploaded.
  mkdir -p "$sources/deploy"
  cp -R "$here"/../{pom.xml,mvnw,.mvn,src} "$sources"
  cp "$here"/{sandbox,smoke-test} "$sources/deploy"
  # The global pool's quota counts builds. A region's counts CPUs, and a new project has too few.
  change gcloud builds submit "$sources" --region=global --config="$here/steps/native-build.yaml" \
    --service-account="projects/$project/serviceAccounts/$build_account" \
    --gcs-source-staging-dir="$bucket/sources" --substitutions="_OUTPUT=$bucket/$digest/" ||
    fail "The executable was not built, or failed its smoke test. The service and its schedules are as they were."
  change gcloud storage cp "$bucket/$digest/snowmelt-runner" "$1"
}
