#include "core/cluster/shape_examples.h"

#include <cstddef>
#include <utility>

namespace berth {
namespace {

// Twice what a learner's two mixes hold together.
constexpr size_t kMaxExamples = 4096;

}  // namespace

void ShapeExamples::Add(const Shape& shape, const StoredObject& pod) {
  if (pods_.size() >= kMaxExamples) {
    auto earlier = std::exchange(pods_, {});
    const Learner::Memory memory = learner_.Recall();
    for (const Mix* mix : {&memory.mix, &memory.forecast->mix()}) {
      for (const Mix::Entry& entry : mix->entries()) pods_.insert(earlier.extract(entry.shape));
    }
  }
  pods_.try_emplace(shape, pod);
}

StoredObject ShapeExamples::Find(const Shape& shape) const {
  const auto found = pods_.find(shape);
  return found == pods_.end() ? nullptr : found->second;
}

}  // namespace berth
