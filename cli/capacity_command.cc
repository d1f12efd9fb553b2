#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/inspection_text.h"
#include "cli/query_command.h"
#include "cli/text.h"
#include "core/kube/berth_annotations.h"
#include "core/model/model_name.h"
#include "google/protobuf/util/message_differencer.h"
#include "manifest/manifests.h"
#include "manifest/workloads.h"
#include "re2/re2.h"

namespace berth {
namespace {

// The text output shows at most this many findings of each kind. The JSON has them all.
constexpr int kFindingsShown = 20;

using Pairs = absl::btree_map<std::string, std::string>;

absl::StatusOr<Pairs> ParsePairs(std::string_view flag, std::string_view text) {
  Pairs pairs;
  for (const std::string_view item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    const std::string_view key = absl::StripAsciiWhitespace(parts.first);
    const std::string_view value = absl::StripAsciiWhitespace(parts.second);
    if (key.empty() || value.empty() || !pairs.emplace(key, value).second) {
      return absl::InvalidArgumentError(
          absl::StrCat(flag, ": \"", item,
                       "\" is not NAME=VALUE, or repeats a name; split such pairs by commas"));
    }
  }
  return pairs;
}

// `text` is a taint as kubectl writes it. Without its value or its effect, any will do.
absl::StatusOr<v1::Toleration> ParseToleration(const std::string& text) {
  std::string key;
  std::string value;
  std::string effect;
  if (!RE2::FullMatch(text,
                      "([^=:\\s]+)(?:=([^=:\\s]+))?(?::(NoSchedule|PreferNoSchedule|NoExecute))?",
                      &key, &value, &effect)) {
    return absl::InvalidArgumentError(
        absl::StrCat("--tolerate: \"", text,
                     "\" is not KEY[=VALUE][:EFFECT]; write such as nvidia.com/gpu:NoSchedule"));
  }
  v1::Toleration toleration;
  toleration.set_key(key);
  toleration.set_operator_(value.empty() ? "Exists" : "Equal");
  toleration.set_value(value);
  toleration.set_effect(effect);
  return toleration;
}

// A claim in the pod's file stands in for one that the cluster lacks.
void AttachClaims(const v1::Changes& objects, v1::Pod& pod) {
  for (v1::Volume& volume : *pod.mutable_spec()->mutable_volumes()) {
    for (const v1::PersistentVolumeClaim& claim : objects.persistent_volume_claims()) {
      if (claim.metadata().name() != volume.persistent_volume_claim().claim_name()) continue;
      auto& stand_in = *volume.mutable_persistent_volume_claim()->mutable_volume_claim_template();
      *stand_in.mutable_metadata() = claim.metadata();
      *stand_in.mutable_spec() = claim.spec();
    }
  }
}

// Adds the file's DRA claims and templates to `request`.
absl::StatusOr<v1::Pod> ReadOnePod(const std::string& file, const CommonFlags& common,
                                   v1::CapacityRequest& request) {
  const absl::StatusOr<v1::Config> config = ReadConfig(common);
  if (!config.ok()) return config.status();
  absl::StatusOr<Manifests> manifests = ReadManifests({file}, *config);
  if (!manifests.ok()) return manifests.status();
  auto& pods = *manifests->objects.mutable_pods();
  for (v1::Pod& pod : pods) RemoveReplicaIdentity(pod);
  const auto is_like_first = [&](v1::Pod pod) {
    pod.mutable_metadata()->set_name(pods[0].metadata().name());
    return google::protobuf::util::MessageDifferencer::Equals(pod, pods[0]);
  };
  if (!pods.empty() && std::ranges::all_of(pods, is_like_first)) {
    AttachClaims(manifests->objects, pods[0]);
    *request.mutable_resource_claim_templates() = manifests->objects.resource_claim_templates();
    *request.mutable_resource_claims() = manifests->objects.resource_claims();
    return pods[0];
  }
  return absl::InvalidArgumentError(
      absl::StrCat("--pod: ", file, " holds ", Counted(manifests->objects.pods_size(), "Pod"),
                   "; give a file with one, or with replicas of one"));
}

std::string Findings(const v1::CapacityResponse& answer) {
  absl::btree_map<v1::Finding::Kind, std::pair<int, std::string>> by_kind;
  for (const v1::Finding& finding : answer.findings()) {
    auto& [count, lines] = by_kind[finding.kind()];
    if (++count <= kFindingsShown) lines += Line(1, finding.message());
  }
  std::string text;
  for (auto& [kind, found] : by_kind) {
    auto& [count, lines] = found;
    if (count > kFindingsShown)
      lines += Line(1, absl::StrCat("and ", count - kFindingsShown, " more, which -o json lists"));
    std::string title = absl::StrCat(WordsOf(v1::Finding::Kind_Name(kind)), " (", count, ")");
    title[0] = absl::ascii_toupper(title[0]);
    text += Section(title, lines);
  }
  return text + (answer.findings().empty() ? "No card is overbooked, and there is no foreign pod, "
                                             "stuck lock or leaked booking.\n"
                                           : Counted(answer.findings_size(), "finding") + ".\n");
}

// `by_flags` is whether flags describe the pod.
std::string Fits(const v1::CapacityResponse& answer, bool by_flags) {
  if (answer.request().empty()) return "";
  std::vector<TableRow> rows = {
      {"Each asks for:", answer.request()},
      {"More that fit:",
       absl::StrCat(
           answer.more_fit() ? "at least " : "", answer.fits(),
           answer.fits() == 0 ? "" : ", on " + Counted(answer.fits_by_node_size(), "node"))}};
  for (const auto& [model, pods] : absl::btree_map<std::string, int32_t>(
           answer.fits_by_model().begin(), answer.fits_by_model().end())) {
    rows.push_back({"", absl::StrCat(pods, " on ", model.empty() ? "an unknown model" : model)});
  }
  if (answer.has_refusal()) rows.push_back({"Why no more:", answer.refusal().reason()});
  if (!answer.untolerated_taints().empty()) {
    rows.push_back(
        {"More would fit:",
         absl::StrCat(by_flags ? "add --tolerate " : "give the pod tolerations for ",
                      absl::StrJoin(answer.untolerated_taints(), by_flags ? "," : ", "))});
  }
  AddUnchecked(answer.unchecked(), rows);
  return FormatTable(rows) + "\n";
}

std::string FormatCapacity(const v1::CapacityResponse& answer, bool by_flags) {
  double stranded = 0;
  for (const v1::Stranded& entry : answer.stranded()) stranded += entry.cards();
  const std::string cards = absl::StrCat(
      "Of ", Decimal(answer.free_cards()), " free cards, ", Decimal(stranded),
      answer.request().empty() ? " are of no use to the commonest pods" : " would be left over");
  std::string text = Fits(answer, by_flags);
  if (!answer.stranded().empty()) {
    text += Section(cards, ListStranded(answer.stranded()));
  } else if (answer.free_cards() > 0 || answer.request().empty()) {
    text += cards + ".\n\n";
  }
  return text + Findings(answer);
}

class CapacityCommand final : public QueryCommand {
 public:
  Help Describe() const override {
    return {
        "capacity",
        "Count how many more copies of a pod fit, and list unusable free cards and other problems",
        {"berth capacity -f examples/",
         "berth capacity --resources nvidia.com/gpu=1,nvidia.com/gpumem=8000,cpu=2 -f examples/",
         "berth capacity serving/chat-0 -f examples/",
         "berth capacity --pod new-job.yaml --server 127.0.0.1:50051"}};
  }

 private:
  void DeclareOwn(Flags& flags) override {
    const Flag like = like_.Declare(flags, "Count pods like this one");
    const Flag file = flags.Add("--pod", "FILE", &file_, "Count pods like the one in this manifest")
                          .Excludes(like);
    const Flag resources = flags
                               .Add("--resources", "NAME=AMOUNT,...", &resources_,
                                    "Count pods of one container with these limits")
                               .Excludes(like)
                               .Excludes(file);
    flags
        .Add("--model", "NAME,...", &models_,
             "With --resources: the pods need a card model with one of these names in it")
        .Needs(resources);
    flags
        .Add("--node-selector", "KEY=VALUE,...", &selector_,
             "With --resources: the pods need these node labels")
        .Needs(resources);
    flags
        .Add("--tolerate", "KEY[=VALUE][:EFFECT],...", &tolerations_,
             "With --resources: the pods tolerate these taints")
        .SplitAtCommas()
        .Needs(resources);
    flags.Add("--queue", "NAME", &queue_, "With --resources: the pods are in this queue")
        .Needs(resources);
  }

  // The annotation takes whole names, so each name stands for the cluster's models that it matches.
  absl::StatusOr<std::string> ListModels(const Client& client) const {
    const absl::StatusOr<v1::OverviewResponse> overview = client.Overview({});
    if (!overview.ok()) return overview.status();
    absl::btree_set<std::string_view> models;
    for (const std::string_view name : absl::StrSplit(models_, ',', absl::SkipWhitespace())) {
      models.insert(name);
      for (const v1::ModelUse& use : overview->models()) {
        if (NamesModel(name, use.model(), use.vendor())) models.insert(use.model());
      }
    }
    return absl::StrJoin(models, ",");
  }

  absl::StatusOr<v1::Pod> BuildPod(const Client& client) const {
    const absl::StatusOr<Pairs> limits = ParsePairs("--resources", *resources_);
    if (!limits.ok()) return limits.status();
    const absl::StatusOr<Pairs> selector = ParsePairs("--node-selector", selector_);
    if (!selector.ok()) return selector.status();
    v1::Pod pod;
    v1::Container& container = *pod.mutable_spec()->add_containers();
    container.set_name("main");
    for (const auto& [name, amount] : *limits)
      (*container.mutable_resources()->mutable_limits())[name].set_value(amount);
    pod.mutable_spec()->mutable_node_selector()->insert(selector->begin(), selector->end());
    for (const std::string& text : tolerations_) {
      absl::StatusOr<v1::Toleration> toleration = ParseToleration(text);
      if (!toleration.ok()) return toleration.status();
      *pod.mutable_spec()->add_tolerations() = *std::move(toleration);
    }
    auto& annotations = *pod.mutable_metadata()->mutable_annotations();
    if (!models_.empty()) {
      const absl::StatusOr<std::string> models = ListModels(client);
      if (!models.ok()) return models.status();
      annotations[kDeviceModel] = *models;
    }
    if (!queue_.empty()) annotations[kQueueName] = queue_;
    return pod;
  }

  absl::Status Ask(const Client& client) override {
    v1::CapacityRequest request;
    if (like_.name) {
      absl::StatusOr<v1::PodRef> ref = like_.ToRef();
      if (!ref.ok()) return ref.status();
      *request.mutable_pod_ref() = *std::move(ref);
    } else if (file_ || resources_) {
      absl::StatusOr<v1::Pod> pod =
          file_ ? ReadOnePod(*file_, common(), request) : BuildPod(client);
      if (!pod.ok()) return pod.status();
      if (!like_.namespace_name.empty())
        pod->mutable_metadata()->set_namespace_(like_.namespace_name);
      *request.mutable_pod() = *std::move(pod);
    }
    return Show(client.Capacity(request), [&](const v1::CapacityResponse& answer) {
      return FormatCapacity(answer, resources_.has_value());
    });
  }

  PodArgument like_;
  std::optional<std::string> file_;
  std::optional<std::string> resources_;
  std::string models_;
  std::string selector_;
  std::vector<std::string> tolerations_;
  std::string queue_;
};

}  // namespace

std::unique_ptr<Command> MakeCapacityCommand() { return std::make_unique<CapacityCommand>(); }

}  // namespace berth
