# shellcheck shell=bash
# Introduces the two sides. Snowflake learns the function's identity from the script that `init` wrote.
# The staging bucket learns Snowflake's account from the function, once that can sign in.

# Sets $unfinished to the ids of the transfers that have not passed `check`, and $unreached to those
# for which the function gave no answer.
connect_snowflake() {
  local line id bucket passed=()
  unfinished=() unreached=()
  subject=$(look gcloud iam service-accounts describe "$function_account" --format='value(uniqueId)') || true
  while IFS= read -r line; do
    IFS=$'\t' read -r id bucket _ <<<"$line"
    $dry_run || write_identity "$transfers/$id.sql"
    if [[ $(remembered url) == "$url" ]] && grep -qxF "$line" <<<"$(remembered checked)"; then
      passed+=("$line")
    elif ! $dry_run && [[ -z $snowflake_account ]] && grant_and_check "$id" "$bucket" </dev/null; then
      passed+=("$line")
    else
      unfinished+=("$id")
    fi
  done <"$plan/checks"
  $dry_run || remember ${passed[@]+"${passed[@]}"}
}

write_identity() {
  [[ -f $1 && $subject =~ ^[0-9]+$ ]] || return 0
  sed -E "s/^(-- )?(ALTER USER .* SET WORKLOAD_IDENTITY = \(TYPE = GCP SUBJECT = ')[0-9A-Z_]+'/\2$subject'/" "$1" >"$scratch/script"
  if cmp -s "$scratch/script" "$1"; then return; fi
  local first_name
  first_name=$(remembered name)
  if [[ ${first_name:-$name} != "$name" ]] || grep -Eq "^ALTER USER .* SUBJECT = '[0-9]+'" "$1"; then
    note "$1 was written for another deployment, and running it would take that one's Snowflake user.
If both are to run, write this one's files with init in a folder of their own, with its --project and --name."
  fi
  cp "$scratch/script" "$1"
}

# Takes a transfer's id and its staging bucket.
grant_and_check() {
  local account
  step "Checking $1"
  if passes_check "$1"; then return; fi
  if [[ -z $(snowmelt deployment field /transfer <"$scratch/check") ]]; then
    snowmelt deployment field /error/message <"$scratch/check"
    unreached+=("$1")
    return 1
  fi
  if ! account=$(snowmelt deployment storage-account <"$scratch/check"); then
    echo "(Errors are expected here until Snowflake has been set up.)"
    return 1
  fi
  grant_to_snowflake "$2" "$account" || return
  # A grant usually takes effect within two minutes, but can take seven or more.
  for _ in {1..20}; do
    bucket_refused || break
    echo "Waiting for the grant to take effect."
    sleep 30
    if passes_check "$1"; then return; fi
  done
  ! bucket_refused || note "After ten minutes, Snowflake still cannot write to $2."
  snowmelt check "$1" --url "$url"
}

passes_check() { snowmelt check "$1" --url "$url" --json >"$scratch/check" && echo "It has no errors."; }

bucket_refused() { [[ $(snowmelt deployment bucket-refused <"$scratch/check") == true ]]; }

print_next_steps() {
  local id user scripts=0 command=${0%deploy}snowmelt again=$0 address=''
  if [[ ! $transfers -ef transfers ]]; then
    printf -v again '%q --transfers %q' "$0" "$transfers"
    address=" --url $url"
  fi
  if ((${#unfinished[@]} == 0)); then
    [[ ! -s $plan/checks ]] || echo "To run a transfer now: $command run $(cut -f1 "$plan/checks" | sed -n 1p)$address"
    return
  fi
  echo "Unless you have done so, run in a Snowflake worksheet:"
  for id in "${unfinished[@]}"; do
    if [[ -f $transfers/$id.sql ]]; then echo "  the file $transfers/$id.sql" && scripts=$((scripts + 1)); fi
  done
  if ((scripts < ${#unfinished[@]})); then
    while IFS= read -r user; do
      printf "  ALTER USER %s SET WORKLOAD_IDENTITY = (TYPE = GCP SUBJECT = '%s');  -- for sign-in with no secret\n" \
        "$user" "${subject:-UNIQUE_ID}"
    done <"$plan/users"
  fi
  if [[ -n $snowflake_account ]]; then
    echo "Then find what is left to set up:"
    for id in "${unfinished[@]}"; do echo "  $command check $id$address"; done
  elif ! $dry_run; then
    echo "Then finish, or check again after mending an error: $again"
  fi
}
