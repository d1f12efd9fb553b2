#ifndef BERTH_SERVER_CEL_HELPER_H_
#define BERTH_SERVER_CEL_HELPER_H_

#include <sys/types.h>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "berth/v1/selectors.pb.h"
#include "core/model/selector_work.h"

namespace berth {

// Evaluates DRA selectors in the program berth-cel, which has Kubernetes' own CEL library. It
// starts the program on first use, and again after a failure. Calls may overlap, and take turns.
class CelHelper {
 public:
  CelHelper() = default;
  CelHelper(const CelHelper&) = delete;
  CelHelper& operator=(const CelHelper&) = delete;
  ~CelHelper();

  // It must not outlive this.
  SelectorEvaluator evaluator() {
    return [this](const v1::SelectorBatch& batch) { return Evaluate(batch); };
  }

  // Makes the current call fail, and every later one.
  void Cancel();

 private:
  absl::StatusOr<v1::SelectorResults> Evaluate(const v1::SelectorBatch& batch);
  // Our end of the program's standard input and output.
  absl::StatusOr<int> Connect();
  void EndProgram();

  absl::Mutex turn_;
  absl::Mutex mutex_ ABSL_ACQUIRED_AFTER(turn_);
  pid_t id_ ABSL_GUARDED_BY(mutex_) = 0;
  int socket_ ABSL_GUARDED_BY(mutex_) = -1;
  bool is_cancelled_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace berth

#endif  // BERTH_SERVER_CEL_HELPER_H_
