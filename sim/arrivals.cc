#include "sim/arrivals.h"

#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

constexpr size_t kMaxCopies = 2'000'000;

}  // namespace

absl::StatusOr<std::vector<TracePod>> DrawArrivals(const std::vector<TracePod>& pods,
                                                   int64_t demand_gpu_milli, uint64_t seed) {
  int64_t demand = 0;
  absl::flat_hash_set<std::string_view> names;
  for (const TracePod& pod : pods) {
    demand += pod.total_gpu_milli();
    names.insert(pod.name);
  }
  if (demand == 0) {
    return absl::InvalidArgumentError("no pod asks for a GPU, so no load can be reached");
  }

  // The standard fixes this generator's output, but not std::shuffle's or any distribution's.
  std::mt19937_64 random(seed);
  std::vector<TracePod> arrivals = pods;
  for (size_t left = arrivals.size(); left > 1; --left) {
    std::swap(arrivals[left - 1], arrivals[random() % left]);
  }
  while (demand > demand_gpu_milli) {
    demand -= arrivals.back().total_gpu_milli();
    arrivals.pop_back();
  }

  std::vector<int> copies(pods.size());
  for (size_t added = 0; demand < demand_gpu_milli; ++added) {
    if (added == kMaxCopies) {
      return absl::InvalidArgumentError(absl::StrCat("this load needs more than the limit of ",
                                                     kMaxCopies, " copies of pods; lower it"));
    }
    const size_t original = random() % pods.size();
    TracePod& copy = arrivals.emplace_back(pods[original]);
    while (names.contains(copy.name)) {
      copy.name = absl::StrCat(pods[original].name, "-copy-", ++copies[original]);
    }
    demand += copy.total_gpu_milli();
  }
  return arrivals;
}

}  // namespace berth
