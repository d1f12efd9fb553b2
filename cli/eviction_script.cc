#include "cli/eviction_script.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/text.h"

namespace berth {
namespace {

constexpr std::string_view kStart = R"sh(#!/bin/sh
# Written by `berth defrag`. It evicts the pods below through Kubernetes' Eviction API.
set -eu

# Calls its arguments with the namespace, name and uid of each pod.
each_pod() {
)sh";

constexpr std::string_view kSteps = R"sh(
# The uid keeps it from evicting a newer pod of the name, or one in another cluster.
evict() {
  printf '{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"namespace": "%s", "name": "%s"},
    "deleteOptions": {"preconditions": {"uid": "%s"}, "dryRun": [%s]}}' "$2" "$3" "$4" "$1" |
    kubectl create --raw "/api/v1/namespaces/$2/pods/$3/eviction" -f - >/dev/null
}

await() {
  while uid=$(kubectl get pod "$2" --namespace "$1" --ignore-not-found --output 'jsonpath={.metadata.uid}')
    [ "$uid" = "$3" ]; do sleep 1; done
  echo "pod $1/$2 evicted"
}

# Nothing is changed unless each eviction would be allowed.
each_pod evict '"All"'

# The cordons keep the pods' replacements out of the room that they leave.
cordoned=
trap '[ -z "$cordoned" ] || kubectl uncordon $cordoned' EXIT
trap 'exit 130' HUP INT TERM
for node in $nodes; do
  closed=$(kubectl get node "$node" --output 'jsonpath={.spec.unschedulable}')
  [ "$closed" != true ] || continue
  cordoned="$cordoned $node"
  kubectl cordon "$node"
done

each_pod evict ''
each_pod await
)sh";

constexpr std::string_view kKeepCordons = R"sh(
echo "These nodes are free, and stay cordoned until you uncordon them: $nodes"
cordoned=
)sh";

// Whether the word needs no quoting in a shell, in JSON or in a URL. Every real Kubernetes name and
// uid passes.
bool IsPlainWord(std::string_view word) {
  return !word.empty() && absl::ascii_isalnum(word.front()) &&
         std::ranges::all_of(word,
                             [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '.'; });
}

absl::Status NotOfACluster(const auto&... what) {
  return absl::InvalidArgumentError(
      absl::StrCat("--script: ", what..., "; make the plan from a real cluster's objects"));
}

}  // namespace

absl::StatusOr<std::string> EvictionScript(const v1::DefragResponse& plan) {
  if (plan.moves().empty())
    return absl::FailedPreconditionError(
        "--script: there is no move to make, so no script was written");
  std::string script(kStart);
  for (const v1::Move& move : plan.moves()) {
    const v1::PodRef& pod = move.pod();
    if (!IsPlainWord(pod.namespace_()) || !IsPlainWord(pod.name()) || !IsPlainWord(pod.uid())) {
      return NotOfACluster("pod ", FullName(pod),
                           " has no uid, or a name that Kubernetes would refuse");
    }
    absl::StrAppend(&script, "  \"$@\" ", pod.namespace_(), " ", pod.name(), " ", pod.uid(), "\n");
  }
  for (const std::string& node : plan.nodes()) {
    if (!IsPlainWord(node))
      return NotOfACluster("node ", node, " has a name that Kubernetes would refuse");
  }
  absl::StrAppend(&script, "}\nnodes='", absl::StrJoin(plan.nodes(), " "), "'\n", kSteps,
                  plan.placements().empty() ? kKeepCordons : "");
  return script;
}

}  // namespace berth
