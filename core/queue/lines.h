#ifndef BERTH_CORE_QUEUE_LINES_H_
#define BERTH_CORE_QUEUE_LINES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "core/batch/job.h"
#include "core/batch/line.h"
#include "core/ledger/ledger.h"
#include "core/queue/queued_job.h"

namespace berth {

// The jobs in the state `kInLine`. A cycle's work then grows with the kinds of job that wait, and
// not with their number.
class Lines {
 public:
  // `example` is of this job, or null if a cycle cannot judge the line without waking it.
  void Add(JobId id, const LinePosition& position, std::shared_ptr<const LineExample> example);
  void Remove(JobId id, const LinePosition& position);

  size_t size() const { return by_due_.size(); }
  // In the order of their first jobs. A line that has no example cannot stay dormant.
  std::vector<DormantLine> List() const;
  // The first job of a line, and what that then stands for. Nothing if the line is empty.
  std::optional<std::pair<JobId, Job::Line>> FirstOf(LineId line) const;
  // The job that is due first, and when.
  std::optional<std::pair<absl::Time, JobId>> NextDue() const;

 private:
  struct Line {
    // With when each began to wait.
    absl::btree_map<std::tuple<absl::Time, uint64_t, JobId>, absl::Time> jobs;
    // It lasts while that job is in the line.
    std::shared_ptr<const LineExample> example;
    JobId example_of = 0;
    v1::Obstacle::Code held_for = v1::Obstacle::CODE_UNSPECIFIED;
  };

  absl::flat_hash_map<LineId, Line> lines_;
  absl::btree_set<std::pair<absl::Time, JobId>> by_due_;
};

// Where a refused job belongs. Jobs share a line if they differ only in their names, labels and
// cluster rules. Nothing for one that is partly started, or has unlike elastic members.
std::optional<LinePosition> PositionFor(const Progress& progress, v1::Obstacle::Code held_for,
                                        const Ledger& ledger);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_LINES_H_
