# shellcheck shell=bash
# Where things are kept: the state in Firestore, the datasets, the staged files, the transfer files.
# A dataset or bucket that is the user's own gains a grant and is otherwise left alone.

create_database() {
  step "Firestore"
  exists gcloud firestore databases describe --database="$name" ||
    change gcloud firestore databases create --database="$name" --location="$region" \
      --type=firestore-native --delete-protection
  local group field
  for group in runs requests; do
    change gcloud firestore fields ttls update expiresAt --collection-group="$group" --database="$name" \
      --enable-ttl --async
  done
  # No query filters or sorts by these fields, so indexes on them would only slow each write.
  for field in 'tables/*' 'fingerprints/*' snowmelt_transfers/state runs/{summary,report} requests/report; do
    change gcloud firestore indexes fields update "${field#*/}" --collection-group="${field%/*}" \
      --database="$name" --disable-indexes --async
  done
}

# Takes a project and a dataset, and prints the dataset's resource. Fails if there is none.
describe_dataset() {
  [[ $2 != - ]] && bq --project_id="$project" --headless --format=json show --dataset "$1:$2" </dev/null 2>/dev/null
}

# Takes a project, a dataset, and the location to print if there is no such dataset.
dataset_location() {
  local found
  if found=$(describe_dataset "$1" "$2"); then snowmelt deployment field /location <<<"$found"; else echo "$3"; fi
}

create_datasets() {
  step "Datasets"
  local work owner dataset where found
  while IFS=$'\t' read -r owner dataset where; do
    where=$(dataset_location "$owner" "$dataset" "$where")
    exists describe_dataset "$owner" "$dataset" ||
      change bq --project_id="$project" --headless --location="$where" mk --dataset "$owner:$dataset"
    grant_on_dataset "$owner.$dataset" "$(custom_role destination "$owner")" "$where"
  done <"$plan/datasets"
  while IFS=$'\t' read -r work owner dataset where; do
    if ! found=$(describe_dataset "$project" "$work"); then
      # Only the API creates a dataset with a location and an access list together. A list set
      # afterwards would have to keep the dataset's creator, who cannot give up ownership.
      change_patiently google_api "https://bigquery.googleapis.com/bigquery/v2/projects/$project/datasets" \
        --data "$(work_dataset "$work" "$(dataset_location "$owner" "$dataset" "$where")")"
    elif [[ $found != *"$function_account\""* ]]; then
      grant_on_dataset "$project.$work" roles/bigquery.dataOwner "$(snowmelt deployment field /location <<<"$found")"
      note "The work dataset $work was there already. Its readers can see work tables, which have no policy tags."
    fi
  done <"$plan/work-datasets"
}

grant_on_dataset() {
  change_patiently bq --project_id="$project" --headless --location="$3" query --nouse_legacy_sql \
    "GRANT \`$2\` ON SCHEMA \`$1\` TO \"serviceAccount:$function_account\""
}

work_dataset() {
  printf '{"datasetReference": {"projectId": "%s", "datasetId": "%s"}, "location": "%s", ' "$project" "$1" "$2"
  printf '"defaultTableExpirationMs": "%s", ' $((3 * 24 * 3600 * 1000))
  printf '"access": [{"role": "OWNER", "userByEmail": "%s"}]}' "$function_account"
}

create_buckets() {
  step "Buckets"
  local bucket owner dataset where lifecycle
  look gcloud storage buckets list --format='value(name)' >"$scratch/buckets"
  # Looked for among the project's own buckets: the function obeys whoever can write to this one.
  in_project "$transfers_bucket" || new_bucket "$transfers_bucket" "$region"
  grant_on_bucket "$transfers_bucket" "$function_account" roles/storage.objectViewer

  while IFS=$'\t' read -r bucket owner dataset where lifecycle; do
    printf '%s\n' "$lifecycle" >"$scratch/lifecycle.json"
    staging_bucket "$bucket" "$owner" "$dataset" "$where"
  done <"$plan/buckets"
}

in_project() { exists lookup "$scratch/buckets" "${1#gs://}"; }

# Takes a bucket, then the arguments of dataset_location.
staging_bucket() {
  local bucket=$1 owner=$name
  if exists gcloud storage buckets describe "$bucket"; then
    owner=$(gcloud storage buckets describe "$bucket" --format='value(labels.snowmelt)' </dev/null)
    if ! in_project "$bucket"; then
      local foreign="The staging bucket $bucket belongs to another project, whose owners can read the staged rows."
      # Anyone can guess the name that `init` gives, and take it first.
      [[ $bucket != "gs://$project-snowmelt-staging" && $bucket != "gs://$project-$name-staging" ]] ||
        fail "$foreign" "Choose another name, in staging_gcs_uri and in the Snowflake script."
      note "$foreign"
    fi
  else
    new_bucket "$bucket" "$(dataset_location "${@:2}")" --soft-delete-duration=0
  fi
  if [[ $owner == "$name" ]]; then
    change gcloud storage buckets update "$bucket" --update-labels="snowmelt=$name" \
      --lifecycle-file="$scratch/lifecycle.json"
  else
    note "The lifecycle rules of $bucket were left as they are, since this script did not create it."
  fi
  grant_on_bucket "$bucket" "$function_account" "$(custom_role staging)"
  [[ -z $snowflake_account ]] || grant_to_snowflake "$bucket" "$snowflake_account" || true
}

# Organisations made since May 2024 refuse accounts of other organisations by default. Only an
# administrator of the organisation can change that, so the deployment goes on without this grant.
# Takes a bucket and Snowflake's account.
grant_to_snowflake() {
  if grant_on_bucket "$1" "$2" "$(custom_role unload)" 2>"$scratch/refusal"; then return; fi
  local restricted='permitted (customer|organization)|allowedPolicyMember'
  [[ $(<"$scratch/refusal") =~ $restricted ]] || fail "$(<"$scratch/refusal")"
  note "Snowflake cannot write to $1, so every run will fail: your organisation's domain restriction refused $2.
Have an Organization Policy Administrator allow Snowflake in constraints/iam.allowedPolicyMemberDomains (or in
iam.managed.allowedPolicyMembers, if you use that) for the bucket's project, then run this script again.
Snowflake's steps: https://docs.snowflake.com/en/user-guide/data-load-gcs-allow"
  return 1
}

new_bucket() {
  change gcloud storage buckets create "$1" --location="$2" --uniform-bucket-level-access \
    --public-access-prevention "${@:3}"
}

grant_on_bucket() {
  change_patiently gcloud storage buckets add-iam-policy-binding "$1" \
    --member="serviceAccount:$2" --role="$3" --condition=None
}
