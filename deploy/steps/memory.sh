# shellcheck shell=bash
# deployment.properties, beside the transfer files: the last deployment's options and address, and the
# transfers that have passed `check` there. The command line reads it too.

remembered_options=(project region name location network subnet native)

# Prints each value that the file has for the key $1. It is read as text, and never run.
remembered() {
  [[ ! -f $transfers/deployment.properties ]] || tr -d '\r' <"$transfers/deployment.properties" | sed -n "s/^$1=//p"
}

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
