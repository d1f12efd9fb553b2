#!/usr/bin/env bash
# Plans the example workload, then has a live server place the same pods, one Allocate call each.
# Usage: grpc-demo.sh PATH_TO_BERTH, with grpcurl on the PATH.
set -euo pipefail

berth=${1:?usage: grpc-demo.sh PATH_TO_BERTH}
examples=$(dirname "${BASH_SOURCE[0]}")
# Not under TMPDIR, which may be too long for a socket's path.
scratch=$(mktemp -d /tmp/berth-demo.XXXXXX)
readonly berth examples scratch address=unix://$scratch/berth.sock
server=

clean_up() {
  if [[ -n $server ]]; then
    kill "$server" 2>/dev/null || true
    wait "$server" || true
  fi
  rm -rf "$scratch"
}
trap clean_up EXIT

step() { printf '\n== %s\n\n' "$*"; }

die() {
  echo "demo: $*" >&2
  exit 1
}

start_server() {
  local deadline=$((SECONDS + 30))
  touch "$scratch/log"
  "$berth" serve --listen "$address" -f "$examples" 2>"$scratch/log" &
  server=$!
  until grep -q 'listening on' "$scratch/log"; do
    if ! kill -0 "$server" 2>/dev/null || ((SECONDS > deadline)); then
      die "the server did not start: $(<"$scratch/log")"
    fi
    sleep 0.05
  done
  cat "$scratch/log"
}

# The two functions below print a pod's outcome, node and cards in one form, to be compared.
planned() {
  awk -v pod="$1" '
    $1 == pod && NF > 1 { found = 1; printf "%s", $2; if ($3) printf " %s", $3; card = $5 }
    found && $1 != pod { if (!/^ /) exit; card = $2 }
    found && card && card != "(plain)" { printf " %s", card }' "$scratch/plan"
}

allocated() {
  local answer request="{\"podRef\": {\"namespace\": \"${1%/*}\", \"name\": \"${1#*/}\"}}"
  if answer=$(grpcurl -plaintext -d "$request" "$address" berth.v1.Scheduler/Allocate 2>&1); then
    awk -F'"' '
      $2 == "refusal" { printf "PENDING"; exit }
      $2 == "node" { printf "PLACED %s", $4 }
      $2 == "container" { getline; if ($2 == "id") printf " %s", $4 }' <<<"$answer"
  elif [[ $answer == *'Code: InvalidArgument'* ]]; then
    printf INVALID
  else
    die "Allocate failed: $answer"
  fi
}

step "berth plan -f examples/"
"$berth" plan -f "$examples" | tee "$scratch/plan"

step "berth serve -f examples/"
start_server

step "grpcurl berth.v1.Scheduler/Allocate, once for each pod"
mapfile -t pods < <(awk '$2 ~ /^(PLACED|PENDING|INVALID)$/ { print $1 }' "$scratch/plan")
for pod in "${pods[@]}"; do
  decision=$(allocated "$pod")
  printf '%-20s %s\n' "$pod" "$decision"
  [[ $decision == "$(planned "$pod")" ]] || die "the plan for $pod was: $(planned "$pod")"
done

step "The server made the same ${#pods[@]} decisions as the plan."
