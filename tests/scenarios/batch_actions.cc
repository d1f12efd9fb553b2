// The verbs for gangs, queues and proposals.

#include <string>

#include "tests/scenarios/actions.h"
#include "tests/scenarios/objects.h"

namespace berth::test {
namespace {

// The form is the object's spec, or with a `spec` the whole manifest.
template <typename Object>
void ReadNamed(const YamlEntry& entry, Object& object) {
  if ((*entry.value)["spec"].type == YamlNode::Type::kNull) {
    ReadMessage(*entry.value, *object.mutable_spec());
  } else {
    ReadMessage(*entry.value, object);
  }
  object.mutable_metadata()->set_name(entry.key);
}

}  // namespace

Facts Actions::SendBatchObjects(const YamlNode& step) {
  const YamlEntry& verb = step.entries.front();
  v1::Changes changes;
  for (const YamlEntry& entry : verb.value->entries) {
    if (verb.key == "queues") {
      ReadNamed(entry, *changes.add_queues());
    } else if (verb.key == "groups") {
      ReadNamed(entry, *changes.add_pod_groups());
    } else if (verb.key == "hyperNodes") {
      ReadNamed(entry, *changes.add_hyper_nodes());
    } else {
      ReadNamed(entry, *changes.add_disruption_budgets());
    }
  }
  return Send(changes);
}

Facts Actions::Announce(const YamlNode& /*step*/) {
  engine_->SetWatched(true);
  const v1::WatchResponse response = engine_->Announce(now_);
  for (const v1::Proposal& proposal : response.proposals()) proposals_.push_back(proposal.id());
  return FactsOf(response);
}

Facts Actions::Review(const YamlNode& step) {
  v1::ReviewRequest request;
  const std::string& number = step["proposal"].text;
  request.set_proposal_id(
      proposals_.at(number.empty() ? proposals_.size() - 1 : std::stoul(number) - 1));
  for (const YamlEntry& entry : step["review"].entries) {
    v1::Veto& veto = *request.add_vetoes();
    veto.mutable_pod()->set_name(entry.key);
    veto.add_nodes(entry.value->text);
    veto.set_reason("vetoed");
  }
  return FactsOf(engine_->Review(request, now_));
}

Facts Actions::Start(const YamlNode& step) {
  v1::Changes changes;
  for (const std::string& name : ExpandNames(step["start"].text)) {
    v1::AllocateRequest request;
    request.mutable_pod_ref()->set_name(name);
    const auto response = engine_->Allocate(request, now_);
    if (!response.ok() || !response->has_grant()) return FactsOf(response);
    grants_[name] = response->grant();
    pods_.at(name).mutable_status()->set_phase("Running");
    AddBound(name, changes);
  }
  return Send(changes);
}

Facts Actions::AllocateGang(const YamlNode& step) {
  v1::AllocateRequest request;
  v1::Gang& gang = *request.mutable_gang();
  for (const YamlEntry& entry : step["gang"].entries) {
    for (const std::string& name : ExpandNames(entry.key)) {
      v1::Pod& pod = *gang.add_pods();
      pod.mutable_metadata()->set_name(name);
      ReadPodForm(*entry.value, pod);
    }
  }
  return FactsOf(engine_->Allocate(request, now_));
}

}  // namespace berth::test
