#include "tests/scenarios/actions.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "manifest/message_reader.h"
#include "tests/scenarios/objects.h"
#include "tests/scenarios/rule_forms.h"
#include "tests/support/plain_selectors.h"

namespace berth::test {
namespace {

const std::string& VerbOf(const YamlNode& step) { return step.entries.front().key; }
const YamlNode& ObjectOf(const YamlNode& step) { return *step.entries.front().value; }

std::string NamesOf(const std::vector<v1::PodRef>& pods) {
  return absl::StrJoin(pods, " ",
                       [](std::string* out, const v1::PodRef& pod) { out->append(pod.name()); });
}

}  // namespace

Actions::Actions() : engine_(Engine::Create(config_).value()) { engine_->Load({}, now_); }

Facts Actions::Do(const YamlNode& step) {
  using Action = Facts (Actions::*)(const YamlNode&);
  const std::map<std::string, Action> actions = {{"config", &Actions::Configure},
                                                 {"call", &Actions::Call},
                                                 {"restart", &Actions::Restart},
                                                 {"snapshot", &Actions::Snapshot},
                                                 {"wait", &Actions::Wait},
                                                 {"classes", &Actions::SendClasses},
                                                 {"nodes", &Actions::SendNodes},
                                                 {"pods", &Actions::SendPods},
                                                 {"update", &Actions::SendPods},
                                                 {"bind", &Actions::Bind},
                                                 {"delete", &Actions::Delete},
                                                 {"apply", &Actions::Apply},
                                                 {"filter", &Actions::Filter},
                                                 {"score", &Actions::Score},
                                                 {"allocate", &Actions::Allocate},
                                                 {"try", &Actions::Allocate},
                                                 {"release", &Actions::Release},
                                                 {"plan", &Actions::Plan},
                                                 {"inventory", &Actions::Inventory},
                                                 {"explain", &Actions::Explain},
                                                 {"quotas", &Actions::SendQuotas},
                                                 {"claims", &Actions::SendStorage},
                                                 {"volumes", &Actions::SendStorage},
                                                 {"admit", &Actions::Admit},
                                                 {"await", &Actions::Await},
                                                 {"announce", &Actions::Announce},
                                                 {"review", &Actions::Review},
                                                 {"start", &Actions::Start},
                                                 {"gang", &Actions::AllocateGang},
                                                 {"queues", &Actions::SendBatchObjects},
                                                 {"groups", &Actions::SendBatchObjects},
                                                 {"hyperNodes", &Actions::SendBatchObjects},
                                                 {"budgets", &Actions::SendBatchObjects},
                                                 {"slices", &Actions::SendDraObjects},
                                                 {"deviceClasses", &Actions::SendDraObjects},
                                                 {"resourceClaims", &Actions::SendDraObjects},
                                                 {"templates", &Actions::SendDraObjects},
                                                 {"reserve", &Actions::WriteClaims},
                                                 {"unreserve", &Actions::WriteClaims},
                                                 {"selectors", &Actions::SwitchSelectors}};
  const auto found = actions.find(VerbOf(step));
  if (found != actions.end()) return (this->*found->second)(step);
  ADD_FAILURE() << "there is no verb " << VerbOf(step);
  return {};
}

Facts Actions::Configure(const YamlNode& step) {
  config_.Clear();
  const absl::Status read = FillMessage("config", ObjectOf(step), UnknownKeys::kRefuse, config_);
  if (!read.ok()) return FactsOf(read);
  auto created = Engine::Create(config_);
  if (!created.ok()) return FactsOf(created.status());
  engine_ = *std::move(created);
  engine_->Load({}, now_);
  return {};
}

Facts Actions::Restart(const YamlNode& /*step*/) {
  const Facts before = FactsOf(engine_->Inventory({}));
  auto snapshot = engine_->TakeSnapshot();
  if (!snapshot.ok()) return FactsOf(snapshot.status());
  v1::Changes objects;
  while (const std::optional<v1::Changes> part = snapshot->NextPart()) objects.MergeFrom(*part);
  engine_ = Engine::Create(config_).value();
  engine_->Load(objects, now_);
  Send({});
  EXPECT_EQ(FactsOf(engine_->Inventory({})), before);
  return {};
}

Facts Actions::Snapshot(const YamlNode& step) {
  if (ObjectOf(step).text == "begin") {
    engine_->BeginSnapshot();
  } else {
    EXPECT_EQ(ObjectOf(step).text, "end");
    engine_->EndSnapshot();
  }
  return {};
}

Facts Actions::Wait(const YamlNode& step) {
  absl::Duration duration;
  EXPECT_TRUE(absl::ParseDuration(ObjectOf(step).text, &duration));
  now_ += duration;
  return {{"expired", NamesOf(engine_->ExpireGrants(now_))}};
}

Facts Actions::Send(const v1::Changes& changes) {
  Facts facts;
  for (const v1::Problem& problem : engine_->Apply(changes, now_)) {
    absl::StrAppend(&facts["problem"], problem.message(), "\n");
  }
  if (evaluates_selectors_) {
    EXPECT_EQ(engine_->EvaluateSelectors(EvaluatePlainSelector), absl::OkStatus());
  }
  std::string& notes = facts["note"];
  for (const v1::Problem& note : engine_->Notes(changes))
    absl::StrAppend(&notes, note.name(), ": ", note.message(), "\n");
  facts["edited"] = "";
  for (const v1::NodeEdit& edit : engine_->NodeEdits(changes, now_)) {
    absl::StrAppend(&facts["edited"], facts["edited"].empty() ? "" : " ", edit.node());
    facts.insert(edit.annotations().begin(), edit.annotations().end());
  }
  return facts;
}

Facts Actions::SendClasses(const YamlNode& step) {
  v1::Changes changes;
  for (const YamlEntry& entry : ObjectOf(step).entries) {
    v1::PriorityClass& object = *changes.add_priority_classes();
    object.mutable_metadata()->set_name(entry.key);
    ReadMessage(*entry.value, object);
  }
  return Send(changes);
}

Facts Actions::SendNodes(const YamlNode& step) {
  v1::Changes changes;
  for (const YamlEntry& entry : ObjectOf(step).entries) *changes.add_nodes() = ReadNodeForm(entry);
  return Send(changes);
}

Facts Actions::SendPods(const YamlNode& step) {
  v1::Changes changes;
  for (const YamlEntry& entry : ObjectOf(step).entries) {
    for (const std::string& name : ExpandNames(entry.key)) {
      v1::Pod& pod = VerbOf(step) == "update" ? pods_.at(name) : pods_[name] = v1::Pod();
      pod.mutable_metadata()->set_name(name);
      ReadPod(*entry.value, pod, changes);
      *changes.add_pods() = pod;
    }
  }
  return Send(changes);
}

Facts Actions::SendQuotas(const YamlNode& step) {
  v1::Changes changes;
  for (const YamlEntry& entry : ObjectOf(step).entries) {
    *changes.add_resource_quotas() = ReadQuotaForm(entry);
  }
  return Send(changes);
}

Facts Actions::SendStorage(const YamlNode& step) {
  v1::Changes changes;
  for (const YamlEntry& entry : ObjectOf(step).entries) {
    for (const std::string& name : ExpandNames(entry.key)) {
      if (VerbOf(step) == "claims") {
        *changes.add_persistent_volume_claims() = ReadClaimForm(name, *entry.value);
      } else {
        *changes.add_persistent_volumes() = ReadVolumeForm(name, *entry.value);
      }
    }
  }
  return Send(changes);
}

void Actions::AddBound(const std::string& name, v1::Changes& changes) {
  const v1::Grant& grant = grants_.at(name);
  v1::Pod& pod = pods_.at(name);
  claims_.Reserve(grant, pod, changes);
  pod.mutable_spec()->set_node_name(grant.node());
  for (const auto& [key, value] : grant.annotations()) {
    (*pod.mutable_metadata()->mutable_annotations())[key] = value;
  }
  *changes.add_pods() = pod;
}

Facts Actions::Bind(const YamlNode& step) {
  v1::Changes changes;
  AddBound(ObjectOf(step).text, changes);
  return Send(changes);
}

Facts Actions::Delete(const YamlNode& step) {
  v1::Changes changes;
  for (const std::string& name : ExpandNames(ObjectOf(step).text)) {
    changes.add_deleted_pods()->set_name(pods_.at(name).metadata().name());
  }
  return Send(changes);
}

Facts Actions::Apply(const YamlNode& step) {
  v1::Changes changes;
  ReadMessage(ObjectOf(step), changes);
  return Send(changes);
}

template <typename Request>
Request Actions::RequestFor(const YamlNode& step) {
  const YamlNode& form = ObjectOf(step);
  Request request;
  if (!form.text.empty() && absl::ascii_isalpha(form.text.front())) {
    request.mutable_pod_ref()->set_name(form.text);
    return request;
  }
  v1::Pod& pod = *request.mutable_pod();
  pod.mutable_metadata()->set_name(absl::StrCat("pod", pods_.size()));
  v1::Changes changes;
  ReadPod(form, pod, changes);
  if (!changes.resource_claims().empty()) Send(changes);
  pods_[pod.metadata().name()] = pod;
  return request;
}

Facts Actions::Filter(const YamlNode& step) {
  auto request = RequestFor<v1::FilterRequest>(step);
  for (const std::string& node : ExpandNames(step["at"].text)) {
    if (!node.empty()) request.add_nodes(node);
  }
  return FactsOf(engine_->Filter(request));
}

Facts Actions::Score(const YamlNode& step) {
  return FactsOf(engine_->Score(RequestFor<v1::ScoreRequest>(step)));
}

Facts Actions::Allocate(const YamlNode& step) {
  auto request = RequestFor<v1::AllocateRequest>(step);
  request.set_node(step["at"].text);
  const auto response = engine_->Allocate(request, now_);
  Facts facts = FactsOf(response);
  if (!response.ok() || !response->has_grant()) return facts;

  const v1::Grant& grant = grants_[response->grant().pod().name()] = response->grant();
  if (std::ranges::count(grant_ids_, grant.id()) == 0) grant_ids_.push_back(grant.id());
  facts["grant"] = absl::StrCat(std::ranges::find(grant_ids_, grant.id()) - grant_ids_.begin() + 1);
  if (VerbOf(step) == "try") {
    v1::ReleaseRequest release;
    *release.mutable_pod_ref() = grant.pod();
    EXPECT_TRUE(engine_->Release(release, now_).value().released());
  }
  return facts;
}

Facts Actions::Release(const YamlNode& step) {
  v1::ReleaseRequest request;
  request.mutable_pod_ref()->set_name(ObjectOf(step).text);
  if (const std::string& number = step["ifGrant"].text; !number.empty()) {
    request.set_grant_id(grant_ids_.at(std::stoul(number) - 1));
  }
  request.set_failure(step["failure"].text);
  return FactsOf(engine_->Release(request, now_));
}

Facts Actions::Admit(const YamlNode& step) {
  v1::AdmitRequest request;
  ReadPodForm(ObjectOf(step), *request.mutable_pod());
  request.add_scheduler_names("berth");
  request.add_scheduler_names("hami-scheduler");
  request.set_keep_default_scheduler(step["keepDefault"].text == "yes");
  if (step["of"].type != YamlNode::Type::kNull)
    *request.mutable_workload() = ValueOf(step["of"]).struct_value();
  const absl::StatusOr<v1::AdmitResponse> response = engine_->Admit(request, now_);
  if (!response.ok() || step["creates"].text.empty()) return FactsOf(response);
  v1::Pod& pod = *request.mutable_pod();
  for (const auto& [key, value] : response->annotations())
    (*pod.mutable_metadata()->mutable_annotations())[key] = value;
  v1::Changes changes;
  for (const std::string& name : ExpandNames(step["creates"].text)) {
    pod.mutable_metadata()->set_name(name);
    *changes.add_pods() = pods_[name] = pod;
  }
  Facts facts = Send(changes);
  facts.merge(FactsOf(response));
  return facts;
}

Facts Actions::Await(const YamlNode& step) {
  auto request = RequestFor<v1::WaitRequest>(step);
  if (!step["except"].text.empty()) request.add_except_nodes(step["except"].text);
  engine_->SetWatched(true);
  if (request.has_pod()) return FactsOf(engine_->Wait(request, now_).status());
  for (const std::string& name : ExpandNames(ObjectOf(step).text)) {
    request.mutable_pod_ref()->set_name(name);
    if (const auto response = engine_->Wait(request, now_); !response.ok()) {
      return FactsOf(response.status());
    }
  }
  return {};
}

Facts Actions::Plan(const YamlNode& /*step*/) { return FactsOf(engine_->Plan(now_)); }

Facts Actions::Inventory(const YamlNode& /*step*/) { return FactsOf(engine_->Inventory({})); }

}  // namespace berth::test
