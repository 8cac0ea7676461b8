# shellcheck shell=bash
# deployment.properties, beside the transfer files: the last deployment's options and address, and the
# transfers that have passed `check` there. Only the command line parses it.

remembered_options=(project region name location network subnet native)

read_memory() {
  memory=''
  [[ ! -f $transfers/deployment.properties ]] || memory=$(snowmelt deployment remembered "$transfers") ||
    fail "Nothing was changed."
}

# Prints each value that the file has for the key $1. It is read as text, and never run.
remembered() { sed -n "s/^$1=//p" <<<"${memory//$'\r'/}"; }

recall_options() {
  local option
  for option in "${remembered_options[@]}"; do
    [[ -n ${!option} ]] || printf -v "$option" %s "$(remembered "$option")"
  done
}

# Takes the lines of the plan's list "checks" that have passed.
remember() {
  local key line
  {
    echo "# Written by deploy/deploy. It holds no secret: commit it with the transfer files."
    for key in "${remembered_options[@]}" url; do
      [[ -z ${!key} ]] || echo "$key=${!key}"
    done
    for line; do echo "checked=$line"; done
  } >"$scratch/memory"
  cp "$scratch/memory" "$transfers/deployment.properties" ||
    note "The address could not be remembered in $transfers. Give deploy/snowmelt the option --url $url"
}
