#include "core/cache/selectors.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/cache/dra_objects.h"
#include "core/model/verdicts.h"

namespace berth {
namespace {

// An expression that nothing has any more often comes back with the next pod.
constexpr size_t kMaxUnused = 64;

void ForgetUnused(ClusterState& state) {
  const auto is_unused = [](const auto& entry) { return entry.second.users == 0; };
  auto& expressions = state.dra.expressions.Edit();
  if (std::cmp_less_equal(std::ranges::count_if(expressions, is_unused), kMaxUnused)) return;
  for (const auto& entry : expressions) {
    if (is_unused(entry)) state.ledger.SetVerdicts(entry.first, nullptr, {});
  }
  absl::erase_if(expressions, is_unused);
  std::erase_if(state.dra.unevaluated.Edit(),
                [&](const std::string& text) { return !expressions.contains(text); });
  state.dra.matches = {};
  state.dra.resolved = {};
}

Match ToMatch(int verdict) {
  if (verdict == v1::SelectorResults::VERDICT_TRUE) return Match::kTrue;
  return verdict == v1::SelectorResults::VERDICT_FALSE ? Match::kFalse : Match::kError;
}

void Record(const SelectorWork& work, const v1::SelectorResults& results, ClusterState& state) {
  const std::shared_ptr<const Verdicts> before = state.ledger.VerdictsOf(work.expression);
  Verdicts verdicts = before == nullptr ? Verdicts() : *before;
  verdicts.fault = results.fault();
  if (!results.first_error().empty()) verdicts.error = results.first_error();
  verdicts.by_device.resize(verdicts.fault.empty() ? state.dra.device_ids : 0);
  std::vector<std::string> pools;
  int next = 0;
  for (const auto& [pool, positions] : work.devices) {
    // The ids of a pool that has changed meanwhile may be other devices' by now.
    const std::shared_ptr<const Pool>* latest = state.dra.pools.Find(pool->key);
    const bool is_current = latest != nullptr && *latest == pool && verdicts.fault.empty();
    if (is_current) pools.push_back(pool->key);
    for (const int32_t position : positions) {
      if (is_current)
        verdicts.by_device[pool->devices[position].id] = ToMatch(results.verdicts(next));
      ++next;
    }
  }
  state.ledger.SetVerdicts(work.expression, std::make_shared<Verdicts>(std::move(verdicts)), pools);
}

}  // namespace

void CountExpressions(absl::Span<const std::string> expressions, int sign, ClusterState& state) {
  DraState& dra = state.dra;
  for (const std::string& text : expressions) {
    if (!dra.expressions->contains(text)) {
      ForgetUnused(state);
      dra.expressions.Edit()[text].arrival = ++dra.expression_arrivals;
      dra.unevaluated.Edit().push_back(text);
    }
    dra.expressions.Edit()[text].users += sign;
  }
}

void ForgetDevices(absl::Span<const int32_t> ids, ClusterState& state) {
  if (ids.empty()) return;
  for (const auto& [text, expression] : *state.dra.expressions) {
    const std::shared_ptr<const Verdicts> before = state.ledger.VerdictsOf(text);
    if (before == nullptr) continue;
    auto after = std::make_shared<Verdicts>(*before);
    for (const int32_t id : ids) {
      if (id < std::ssize(after->by_device)) after->by_device[id] = Match::kUnknown;
    }
    state.ledger.SetVerdicts(text, std::move(after), {});
  }
  std::ranges::copy(ids, std::back_inserter(state.dra.free_device_ids.Edit()));
}

void EvaluateAllAgain(DraState& dra) {
  // Those that wait already keep their turns, so that a stream of new devices starves none.
  std::deque<std::string>& unevaluated = dra.unevaluated.Edit();
  const absl::flat_hash_set<std::string_view> waiting(unevaluated.begin(), unevaluated.end());
  absl::btree_map<uint64_t, const std::string*> others;
  for (const auto& [text, expression] : *dra.expressions) {
    if (!waiting.contains(text)) others[expression.arrival] = &text;
  }
  for (const auto& [arrival, text] : others) unevaluated.push_back(*text);
}

std::optional<SelectorWork> NextSelectorWork(const ClusterState& state) {
  const DraState& dra = state.dra;
  if (dra.unevaluated->empty()) return std::nullopt;
  SelectorWork work{.expression = dra.unevaluated->front(), .version = dra.pools_version};
  const Selection selection = {state.ledger.VerdictsOf(work.expression)};
  dra.pools.ForEach([&](const std::string& /*key*/, const std::shared_ptr<const Pool>& pool) {
    std::vector<int32_t> positions;
    for (int32_t i = 0; i < std::ssize(pool->devices); ++i) {
      if (Select(selection, pool->devices[i]).first == Match::kUnknown) positions.push_back(i);
    }
    if (!positions.empty()) work.devices.emplace_back(pool, std::move(positions));
  });
  std::ranges::sort(work.devices, {},
                    [](const auto& entry) -> const std::string& { return entry.first->key; });
  work.is_needed = selection.front() == nullptr || !work.devices.empty();
  return work;
}

void FinishSelectorWork(const SelectorWork& work, const v1::SelectorResults* results,
                        ClusterState& state) {
  DraState& dra = state.dra;
  if (std::erase(dra.unevaluated.Edit(), work.expression) == 0) return;
  if (results == nullptr || work.version != dra.pools_version)
    dra.unevaluated.Edit().push_back(work.expression);
  if (results != nullptr && work.is_needed) {
    Record(work, *results, state);
    RefreshMatches(&work.expression, state);
  }
  RereadProvisionalPods(state);
}

absl::Status EvaluateSelectors(const SelectorEvaluator& evaluator, ClusterState& state) {
  while (const std::optional<SelectorWork> work = NextSelectorWork(state)) {
    const absl::StatusOr<v1::SelectorResults> results = Evaluate(*work, evaluator);
    if (!results.ok()) return results.status();
    FinishSelectorWork(*work, &*results, state);
  }
  return absl::OkStatus();
}

}  // namespace berth
