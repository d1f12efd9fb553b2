#include "core/model/obstacles.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/reason.h"

namespace berth {
namespace {

// Amounts of different resources cannot be compared, so each resource gets its own obstacle.
bool CountsBySubject(v1::Obstacle::Code code) {
  return code == v1::Obstacle::CODE_QUOTA_SHORT || code == v1::Obstacle::CODE_RESOURCE_SHORT ||
         code == v1::Obstacle::CODE_RESOURCE_KEPT;
}

}  // namespace

void Obstacles::Add(const FitFailure& failure) {
  auto found = std::ranges::find_if(obstacles_, [&](const v1::Obstacle& known) {
    return known.code() == failure.code &&
           (!CountsBySubject(failure.code) || known.subject() == failure.subject);
  });
  v1::Obstacle& obstacle = found == obstacles_.end() ? obstacles_.emplace_back() : *found;
  const int64_t free = std::max<int64_t>(failure.free, 0);
  if (obstacle.count() == 0 || failure.wanted - free < obstacle.wanted() - obstacle.free()) {
    obstacle.set_code(failure.code);
    obstacle.set_node(failure.node);
    obstacle.set_device(failure.device);
    obstacle.set_subject(failure.subject);
    obstacle.set_wanted(failure.wanted);
    obstacle.set_free(free);
  }
  obstacle.set_count(obstacle.count() + weight_);
  if (failure.departures_help) obstacle.set_departures_help(true);
}

bool Obstacles::Has(v1::Obstacle::Code code) const {
  return std::ranges::count(obstacles_, code, &v1::Obstacle::code) > 0;
}

v1::Refusal Obstacles::ToRefusal() && {
  std::ranges::stable_sort(obstacles_, {}, [](const v1::Obstacle& obstacle) {
    return v1::Obstacle::Code_descriptor()->FindValueByNumber(obstacle.code())->index();
  });
  v1::Refusal refusal;
  refusal.set_reason(DescribeObstacles(obstacles_));
  for (v1::Obstacle& obstacle : obstacles_) *refusal.add_obstacles() = std::move(obstacle);
  return refusal;
}

v1::Refusal HeldRefusal(v1::Obstacle::Code code, std::string_view why) {
  v1::Refusal refusal;
  Prepend(code, why, refusal);
  refusal.set_held(true);
  return refusal;
}

void AddNote(std::string_view note, v1::Refusal& refusal) {
  if (!note.empty()) absl::StrAppend(refusal.mutable_reason(), " (", note, ")");
}

void Prepend(v1::Obstacle::Code code, std::string_view why, v1::Refusal& refusal) {
  v1::Obstacle& obstacle = *refusal.add_obstacles();
  obstacle.set_code(code);
  obstacle.set_count(1);
  obstacle.set_subject(why);
  auto& obstacles = *refusal.mutable_obstacles();
  std::rotate(obstacles.pointer_begin(), obstacles.pointer_end() - 1, obstacles.pointer_end());
  refusal.set_reason(absl::StrCat(why, refusal.reason().empty() ? "" : "; ", refusal.reason()));
}

v1::Refusal RefusalOfHeldPod(std::string_view why) {
  return HeldRefusal(v1::Obstacle::CODE_POD_HELD, why);
}

}  // namespace berth
