# shellcheck shell=bash
# What must hold before anything changes: valid transfer files and their secrets.

check_tools() {
  local tool
  for tool in java gcloud bq curl; do
    command -v "$tool" >/dev/null || fail "$tool is not on PATH. Deploying needs a JDK, curl and the Google Cloud CLI."
  done
  # Not `projects describe`: a service account may not call Resource Manager until it is enabled.
  gcloud services list --limit=1 --format='value(name)' >/dev/null ||
    fail "gcloud cannot see the project $project. Check its id, and run: gcloud auth login --update-adc"
}

# Sets $jar, and $code to the files that say whether the function has changed. Two builds of the same
# sources need not give the same bytes, so a build of this checkout goes by its sources.
read_transfers() {
  code=("$here/../pom.xml" "$here/../src/main")
  if [[ -n $executable ]]; then
    code=("$executable" "$here/Dockerfile")
  elif $native; then
    code+=("$here/../src/server" "$here/Dockerfile" "$here/steps/native-build.yaml")
  elif [[ -n $jar ]]; then
    code=("$jar")
  fi
  [[ -n $jar ]] || jar=$(current_jar "$here/..")
  [[ -f $jar ]] || fail "There is no jar at $jar."
  step "Checking the transfer files"
  snowmelt deployment plan --project="$project" --name="$name" --location="${location:-$region}" \
    --location-given="$location_given" --allow-inline-secrets="$inline_secrets" --transfers="$transfers" --output="$plan" ||
    fail "Nothing was changed."
  cat "$plan/summary"
  [[ -s $plan/checks ]] || note "$transfers holds no transfer file, so nothing is scheduled."
}

check_secrets() {
  local secret
  while read -r secret; do
    exists gcloud secrets describe "$secret" ||
      echo "The secret $secret was not found. Create it: gcloud secrets create $secret --project=$project --data-file=FILE"
  done <"$plan/secrets" >>"$plan/problems"
  [[ ! -s $plan/problems ]] || fail "$(<"$plan/problems")" "Nothing was changed."
}
