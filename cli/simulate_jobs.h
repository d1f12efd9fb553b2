#ifndef BERTH_CLI_SIMULATE_JOBS_H_
#define BERTH_CLI_SIMULATE_JOBS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "cli/command.h"
#include "cli/flags.h"

namespace berth {

// The part of `berth simulate` that replays the jobs of several queues.
class SimulateJobsMode {
 public:
  // Returns --jobs.
  Flag Declare(Flags& flags);
  bool is_chosen() const { return !jobs_file_.empty(); }
  absl::Status Run(const CommonFlags& common, const std::optional<std::string>& report_file) const;

 private:
  std::string jobs_file_;
  std::string queues_file_;
  std::string checkpoint_ = "1h";
  std::string restart_ = "60s";
  std::optional<std::string> runs_file_;
};

}  // namespace berth

#endif  // BERTH_CLI_SIMULATE_JOBS_H_
