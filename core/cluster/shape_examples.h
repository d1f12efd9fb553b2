#ifndef BERTH_CORE_CLUSTER_SHAPE_EXAMPLES_H_
#define BERTH_CORE_CLUSTER_SHAPE_EXAMPLES_H_

#include "absl/container/flat_hash_map.h"
#include "core/model/request.h"
#include "core/model/snapshot.h"
#include "core/policy/lookahead/learner.h"

namespace berth {

// One stored pod of each shape that the learner knows, which may outlast every pod of that shape.
// A snapshot writes a shape down as its pod, and so needs no second way to spell a request.
class ShapeExamples {
 public:
  // `learner` must outlive this.
  explicit ShapeExamples(const Learner& learner) : learner_(learner) {}

  // Keeps the first pod of each shape.
  void Add(const Shape& shape, const StoredObject& pod);
  // Null if there is none.
  StoredObject Find(const Shape& shape) const;

 private:
  const Learner& learner_;
  absl::flat_hash_map<Shape, StoredObject> pods_;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_SHAPE_EXAMPLES_H_
