#include "manifest/snapshot_reader.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "manifest/input_file.h"
#include "manifest/message_reader.h"

namespace berth {
namespace {

constexpr int kNewestFormat = 3;

// Format 1 kept only the namespaces of a pod affinity term, for the scopes of quotas. Such a term
// is now malformed, so it becomes a preference that keeps its namespaces and matches no pod.
void UpgradeAffinity(v1::Affinity& affinity) {
  v1::PodAffinity upgraded;
  const auto add = [&](const v1::PodAffinityTerm& term) {
    v1::WeightedPodAffinityTerm& added =
        *upgraded.add_preferred_during_scheduling_ignored_during_execution();
    added.set_weight(1);
    *added.mutable_pod_affinity_term() = term;
    added.mutable_pod_affinity_term()->set_topology_key("kubernetes.io/hostname");
  };
  for (const v1::PodAffinity* old : {&affinity.pod_affinity(), &affinity.pod_anti_affinity()}) {
    for (const v1::PodAffinityTerm& term :
         old->required_during_scheduling_ignored_during_execution())
      add(term);
    for (const v1::WeightedPodAffinityTerm& term :
         old->preferred_during_scheduling_ignored_during_execution())
      add(term.pod_affinity_term());
  }
  affinity.clear_pod_affinity();
  *affinity.mutable_pod_anti_affinity() = std::move(upgraded);
}

void UpgradeFromFormat1(v1::SnapshotFile& snapshot) {
  const auto upgrade = [](google::protobuf::RepeatedPtrField<v1::Pod>& pods) {
    for (v1::Pod& pod : pods) {
      if (pod.spec().has_affinity()) UpgradeAffinity(*pod.mutable_spec()->mutable_affinity());
    }
  };
  for (v1::Changes& part : *snapshot.mutable_items()) upgrade(*part.mutable_pods());
  if (snapshot.header().has_learnt())
    upgrade(*snapshot.mutable_header()->mutable_learnt()->mutable_shapes());
}

}  // namespace

bool IsSnapshot(const YamlNode& document) {
  // Storage systems have a Snapshot too.
  const std::string& version = document["apiVersion"].text;
  return document["kind"].text == "Snapshot" &&
         (version.empty() || version.starts_with("berth.dev/"));
}

void SnapshotReader::AddItem(std::string_view file, const YamlNode& item) {
  items_status_.Update(FillMessage(file, item, UnknownKeys::kRefuse, *snapshot_.add_items()));
}

absl::Status SnapshotReader::Finish(const std::string& file, const YamlNode& document) {
  if (file_) {
    return ErrorAtLine(file, document.line,
                       absl::StrCat("a second snapshot, after the one in ", *file_, "; give one"));
  }
  const absl::Status filled = FillMessage(file, document, UnknownKeys::kRefuse, snapshot_);
  // A different format version would explain any other error, so it is reported first.
  const int format = snapshot_.header().format_version();
  if ((format < 1 || format > kNewestFormat) && (format != 0 || filled.ok())) {
    return ErrorAtLine(
        file, document.line,
        absl::StrCat("header.formatVersion is ", format == 0 ? "missing" : absl::StrCat(format),
                     ", and this berth reads 1 to ", kNewestFormat,
                     "; use the version of berth that wrote the snapshot"));
  }
  if (format == 1) UpgradeFromFormat1(snapshot_);
  file_ = file;
  return filled.ok() ? items_status_ : filled;
}

void SnapshotReader::MoveTo(Manifests& manifests) && {
  if (!file_) return;
  if (snapshot_.header().format_version() == 1) {
    manifests.notes.push_back(
        absl::StrCat(*file_,
                     " is a snapshot of format 1, which has no volumes, host ports, pod affinity "
                     "or spread; take a new one to have them checked"));
  }
  manifests.snapshot = std::move(snapshot_);
  manifests.snapshot_name = *std::move(file_);
}

}  // namespace berth
