#!/usr/bin/env bash
# Submits the example workload to a cluster, then draws who sits on which card.
# It creates nodes, so it is for a throwaway cluster only: run it with `./dev demo`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

readonly patience=--timeout=2m

step() { printf '\n== %s\n\n' "$*"; }

# Usage: apply_with FILE PATCH. Applies each object of the file with a change.
apply_with() {
  kubectl patch --local --filename="$1" --type=merge --patch="$2" --output=json |
    kubectl apply --filename=-
}

submit() { apply_with "$1" '{"spec": {"schedulerName": "berth"}}'; }

await_ready() { kubectl wait --for=condition=Ready "$patience" --filename="$1" >/dev/null; }

join_nodes() {
  kubectl apply --filename="$1"
  kubectl wait --for=condition=Ready "$patience" nodes --all >/dev/null
  while [[ $(kubectl get nodes --output='jsonpath={..taints}') == *not-ready* ]]; do sleep 0.1; done
}

if [[ $(kubectl config current-context) != berth-throwaway ]]; then
  echo "demo: this is not a throwaway cluster; run ./dev demo" >&2
  exit 1
fi

step "Five nodes join"
for namespace in data research serving video; do
  kubectl create namespace "$namespace" >/dev/null
done
join_nodes 1-cluster.yaml

step "HAMi has placed these pods already, and Berth adopts them"
apply_with 2-running.yaml '{"metadata": {"labels": {"hami.io/webhook": "ignore"}}}'
await_ready 2-running.yaml

step "Berth places these"
submit 3-to-place.yaml
await_ready 3-to-place.yaml

step "Two nodes join whose devices come through DRA"
join_nodes dra/cluster.yaml

step "These name no scheduler, and the webhook gives them to Berth"
kubectl apply --filename=dra/pods.yaml
kubectl wait --for=condition=Ready "$patience" pod/train pod/notebook >/dev/null
kubectl wait --for='jsonpath={.status.readyReplicas}=2' "$patience" deployment/chat >/dev/null

step "These cannot run"
# The webhook may refuse a malformed pod outright, which is worth seeing too.
submit 4-stuck.yaml 2>&1 || true
kubectl wait --for=condition=PodScheduled=false "$patience" pods --all-namespaces \
  --field-selector=spec.nodeName= >/dev/null

step "Who sits on which card"
kubectl get nodes,pods,resourceslices,resourceclaims --all-namespaces \
  --selector='!stand-in.berth.dev/runs-berth' --output=json | berth-picture
