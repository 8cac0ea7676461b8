# shellcheck shell=bash
# Who may do what: APIs, service accounts, custom roles, and the function's secrets and topics.

enable_apis() {
  step "APIs"
  change gcloud services enable \
    {artifactregistry,bigquery,cloudbuild,cloudfunctions,cloudresourcemanager,cloudscheduler}.googleapis.com \
    {firestore,iam,logging,monitoring,pubsub,run,secretmanager,storage}.googleapis.com ${network:+compute.googleapis.com}
}

# Before the database is made, since it can never move. A dry run may get no list.
check_region() {
  look gcloud scheduler locations list --format='value(locationId)' >"$scratch/regions"
  [[ ! -s $scratch/regions ]] || exists lookup "$scratch/regions" "$region" ||
    fail "Cloud Scheduler does not run in $region, so nothing was created. Give --region one of these:" \
      "$(xargs <"$scratch/regions")"
}

create_accounts() {
  step "Service accounts"
  account "$function_account" "Snowmelt: runs transfers"
  account "$scheduler_account" "Snowmelt: calls the function on schedule"
  account "$build_account" "Snowmelt: builds the function's image"
  grant_on_project "$build_account" roles/run.builder None
  # Cloud Functions builds from buckets of its own, which that role may not list.
  grant_on_project "$build_account" roles/storage.objectViewer \
    "title=$name-sources,expression=resource.name.startsWith(\"projects/_/buckets/gcf-v2-\")"
  grant_on_project "$function_account" roles/bigquery.jobUser None
  grant_on_project "$function_account" roles/datastore.user \
    "title=$name-database,expression=resource.name==\"projects/$project/databases/$name\""
}

account() {
  exists gcloud iam service-accounts describe "$1" ||
    change gcloud iam service-accounts create "${1%@*}" --display-name="$2"
}

# Takes an account, a role, a condition, and the project if it is not the deployment's.
grant_on_project() {
  change_patiently gcloud projects add-iam-policy-binding "${4:-$project}" \
    --member="serviceAccount:$1" --role="$2" --condition="$3"
}

create_roles() {
  step "Roles"
  local owner
  # A custom role can be granted only in the project that defines it. No predefined role writes
  # tables and keeps their policy tags without also deleting them.
  while read -r owner; do
    role "$owner" destination "Snowmelt: writes a destination dataset" \
      bigquery.datasets.get bigquery.rowAccessPolicies.list \
      bigquery.tables.{create,createSnapshot,deleteSnapshot,get,getData,getIamPolicy,list,setCategory,update,updateData}
  done <"$plan/dataset-projects"
  # The function owns the datasets that it creates. Without datasets.get on the project, BigQuery
  # would answer 403 for a dataset that is only missing.
  while read -r owner; do
    role "$owner" datasets "Snowmelt: creates a dataset for each schema" bigquery.datasets.{create,get}
    grant_on_project "$function_account" "$(custom_role datasets "$owner")" None "$owner"
    note "The function creates a dataset for each schema in $owner. If one of them exists already, run:
  GRANT \`$(custom_role destination "$owner")\` ON SCHEMA \`$owner.DATASET\` TO \"serviceAccount:$function_account\""
  done <"$plan/schema-dataset-projects"
  role "$project" staging "Snowmelt: reads and clears staged files" \
    storage.buckets.get storage.objects.{delete,get,list}
  role "$project" unload "Snowmelt: lets Snowflake stage files" \
    storage.buckets.get storage.objects.{create,delete,get,list}
  # Google's pages disagree on whether Job User may list its own jobs.
  role "$project" jobs "Snowmelt: lists its BigQuery jobs" bigquery.jobs.list
  grant_on_project "$function_account" "$(custom_role jobs)" None
}

role() {
  local owner=$1 id=${slug}_$2 title=$3 verb=create permissions
  shift 3
  permissions=$(IFS=, && echo "$*")
  if exists gcloud iam roles describe "$id" --project="$owner"; then verb=update; fi
  change gcloud iam roles "$verb" "$id" --project="$owner" --title="$title" --stage=GA \
    --permissions="$permissions"
}

custom_role() { echo "projects/${2:-$project}/roles/${slug}_$1"; }

share_secrets() {
  local secret
  while read -r secret; do
    change gcloud secrets add-iam-policy-binding "$secret" --condition=None \
      --member="serviceAccount:$function_account" --role=roles/secretmanager.secretAccessor
  done <"$plan/secrets"
}

share_topics() {
  local topic
  while read -r topic; do
    exists gcloud pubsub topics describe "$topic" || change gcloud pubsub topics create "$topic"
    change gcloud pubsub topics add-iam-policy-binding "$topic" \
      --member="serviceAccount:$function_account" --role=roles/pubsub.publisher
  done <"$plan/topics"
}
