#include "web/dashboard/job_view.h"

#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "web/dashboard/pod_name.h"

namespace berth {
namespace {

absl::StatusOr<v1::JobView> Describe(const std::string& name, ClusterReader& reader) {
  if (name.empty()) return absl::NotFoundError("the address names no job");
  absl::StatusOr<v1::JobInventory> inventory = reader.ReadJob(name);
  if (!inventory.ok()) return inventory.status();
  v1::JobView job;
  job.set_name(name);
  *job.mutable_inventory() = *std::move(inventory);
  return job;
}

}  // namespace

absl::StatusOr<v1::JobView> ViewGang(const std::string& gang, ClusterReader& reader) {
  absl::StatusOr<v1::JobView> job = Describe(gang, reader);
  if (!job.ok()) return job;
  const v1::JobInventory& inventory = job->inventory();
  if (inventory.members().empty()) {
    if (!inventory.evictions().empty()) return job;
    return absl::NotFoundError(absl::StrCat("gang ", gang, " has no pods"));
  }
  absl::StatusOr<v1::ExplainResponse> diagnosis = reader.Explain(inventory.members(0).pod());
  if (diagnosis.ok()) {
    *job->mutable_diagnosis() = *std::move(diagnosis);
  } else {
    job->set_error(diagnosis.status().message());
  }
  return job;
}

absl::StatusOr<v1::JobView> ViewJobOf(const std::string& pod, ClusterReader& reader) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(pod, absl::MaxSplits('/', 1));
  v1::PodRef ref;
  ref.set_namespace_(parts.first);
  ref.set_name(parts.second);
  absl::StatusOr<v1::ExplainResponse> diagnosis = reader.Explain(ref);
  if (!diagnosis.ok()) return diagnosis.status();
  absl::StatusOr<v1::JobView> job =
      Describe(diagnosis->gang().empty() ? PodName(diagnosis->pod()) : diagnosis->gang(), reader);
  if (job.ok()) *job->mutable_diagnosis() = *std::move(diagnosis);
  return job;
}

}  // namespace berth
