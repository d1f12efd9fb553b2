#include "core/model/selector_work.h"

#include <cstdint>

#include "absl/status/statusor.h"

namespace berth {
namespace {

v1::SelectorBatch ToBatch(const SelectorWork& work) {
  v1::SelectorBatch batch;
  batch.set_expression(work.expression);
  for (const auto& [pool, positions] : work.devices) {
    for (const int32_t position : positions) {
      const v1::Device& device = *pool->devices[position].object;
      v1::SelectorSubject& subject = *batch.add_devices();
      subject.set_driver(pool->driver);
      *subject.mutable_device()->mutable_attributes() = device.attributes();
      subject.mutable_device()->set_allow_multiple_allocations(device.allow_multiple_allocations());
      for (const auto& [name, capacity] : device.capacity())
        *(*subject.mutable_device()->mutable_capacity())[name].mutable_value() = capacity.value();
    }
  }
  return batch;
}

}  // namespace

absl::StatusOr<v1::SelectorResults> Evaluate(const SelectorWork& work,
                                             const SelectorEvaluator& evaluator) {
  if (!work.is_needed) return v1::SelectorResults();
  const v1::SelectorBatch batch = ToBatch(work);
  absl::StatusOr<v1::SelectorResults> results = evaluator(batch);
  if (results.ok() && results->fault().empty() && results->verdicts_size() != batch.devices_size())
    return absl::InternalError("berth-cel answered for other devices; install it with berth");
  return results;
}

}  // namespace berth
