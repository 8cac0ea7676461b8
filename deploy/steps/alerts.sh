# shellcheck shell=bash
# Who hears of trouble: alerts on failed runs, stale tables, broken budgets, and transfers that nothing calls.

create_alerts() {
  step "Alerts"
  local verb=create channel='' found
  if exists gcloud logging metrics describe "${slug}_freshness"; then verb=update; fi
  render freshness-metric
  change gcloud logging metrics "$verb" "${slug}_freshness" --config-from-file="$scratch/freshness-metric.yaml"

  if [[ -n $alert_email ]]; then
    [[ -n $(email_channel) ]] ||
      change google_api "$(channels_url)" --data \
        "{\"type\": \"email\", \"displayName\": \"$alert_email\", \"labels\": {\"email_address\": \"$alert_email\"}}"
    channel=$(email_channel)
  fi
  look gcloud monitoring policies list --format='value(displayName,name,notificationChannels)' >"$scratch/policies"
  policy failed-runs "$channel"
  policy stale-tables "$channel"
  policy over-budget "$channel"
  if [[ -s $plan/silence-query ]]; then
    policy missing-runs "$channel"
  elif found=$(existing_policy missing-runs); then
    change gcloud monitoring policies delete "${found%%$'\t'*}"
  fi
  # The first release's missing-runs policy used this metric.
  if exists gcloud logging metrics describe "${slug}_runs"; then change gcloud logging metrics delete "${slug}_runs"; fi
}

render() {
  local text query
  text=$(<"$here/alerts/$1.yaml") query=$(<"$plan/silence-query")
  text=${text//@NAME@/$name}
  text=${text//@SERVICE@/$service}
  printf '%s\n' "${text//@QUERY@/$query}" >"$scratch/$1.yaml"
}

channels_url() { echo "https://monitoring.googleapis.com/v3/projects/$project/notificationChannels"; }

email_channel() {
  look google_api "$(channels_url)" --get \
    --data-urlencode "filter=type=\"email\" AND labels.email_address=\"$alert_email\"" |
    snowmelt deployment field /notificationChannels/0/name
}

# Prints the id and channels of the policy that has the display name in the file's first line.
existing_policy() {
  local title
  read -r _ title <"$here/alerts/$1.yaml"
  lookup "$scratch/policies" "${title//@NAME@/$name}"
}

# An update replaces the whole policy, so the channels that it has are sent again. A new policy starts
# with those of the alert on failed runs.
policy() {
  local file=$scratch/$1.yaml id channels
  render "$1"
  read -r id channels <<<"$(existing_policy "$1")"
  [[ -n $id ]] || read -r _ channels <<<"$(existing_policy failed-runs)"
  [[ -z $2 || ";$channels;" == *";$2;"* ]] || channels+=${channels:+;}$2
  echo "notificationChannels: [${channels//;/,}]" >>"$file"
  [[ -n $channels$alert_email ]] || note "An alert notifies nobody. Pass --alert-email, or add a channel in the console."
  if [[ -z $id ]]; then
    change gcloud monitoring policies create --policy-from-file="$file"
  else
    change gcloud monitoring policies update "$id" --policy-from-file="$file"
  fi
}
