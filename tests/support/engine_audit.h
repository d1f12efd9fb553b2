#ifndef BERTH_TESTS_SUPPORT_ENGINE_AUDIT_H_
#define BERTH_TESTS_SUPPORT_ENGINE_AUDIT_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "core/engine.h"

namespace berth::test {

// Checks an engine between its calls. It keeps a copy of the cluster from one check to the next, as
// a slow question would, so the engine's calls also take the paths that must first copy.
class EngineAudit {
 public:
  // Fails if the engine's invariants do not hold, or the last copy has changed.
  absl::Status Check(const Engine& engine);

 private:
  std::shared_ptr<const Cluster> copy_;
  std::string contents_;
};

}  // namespace berth::test

#endif  // BERTH_TESTS_SUPPORT_ENGINE_AUDIT_H_
