#include "core/batch/card_shares.h"

#include <algorithm>

#include "core/model/resources.h"

namespace berth {

bool IsCountOfCards(size_t resource, const Queues& queues) {
  const Resource& count = *queues.resources()[resource];
  return count.role == Resource::Role::kDeviceCount && !queues.CountsSlots(count);
}

absl::InlinedVector<size_t, 4> PartsOfShare(QueueId id, size_t count, const Queues& queues,
                                            const Shares& shares) {
  if (shares.Counts(id, count)) return {count};
  absl::InlinedVector<size_t, 4> parts;
  for (size_t r = 0; r < queues.resources().size(); ++r) {
    const auto models = queues.ModelsOf(r);
    const auto covers_it = [&](size_t part) {
      return std::ranges::count(queues.ModelsOf(part), models.front()) > 0;
    };
    if (queues.resources()[r]->IsOfModels() && shares.Counts(id, r) && !models.empty() &&
        std::ranges::includes(queues.ModelsOf(count), models) &&
        std::ranges::none_of(parts, covers_it))
      parts.push_back(r);
  }
  if (parts.empty()) parts.push_back(count);
  return parts;
}

double DeservedCards(QueueId id, const Queues& queues, const Shares& shares) {
  double millis = 0;
  for (size_t count = 0; count < queues.resources().size(); ++count) {
    if (queues.resources()[count]->role != Resource::Role::kDeviceCount) continue;
    for (const size_t part : PartsOfShare(id, count, queues, shares))
      millis += shares.Counts(id, part) ? shares.Deserved(id)[part] : 0;
  }
  return millis / kMillisPerCard;
}

}  // namespace berth
