#ifndef BERTH_CORE_QUEUE_LINES_H_
#define BERTH_CORE_QUEUE_LINES_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/queue/queued_job.h"

namespace berth {

// The jobs in the state `kInLine`. A cycle's work then grows with the kinds of job that wait, and
// not with their number.
class Lines {
 public:
  // `held_for` is the same for all the jobs of a line.
  void Add(JobId id, const LinePosition& position, v1::Obstacle::Code held_for);
  void Remove(JobId id, const LinePosition& position);

  size_t size() const { return by_due_.size(); }
  std::vector<LineId> List() const;
  // The first job of a line, and what that then stands for. Nothing if the line is empty.
  std::optional<std::pair<JobId, Job::Line>> FirstOf(LineId line) const;
  // The job that is due first, and when.
  std::optional<std::pair<absl::Time, JobId>> NextDue() const;

 private:
  struct Line {
    absl::btree_set<std::tuple<absl::Time, uint64_t, JobId>> jobs;
    v1::Obstacle::Code held_for = v1::Obstacle::CODE_UNSPECIFIED;
  };

  absl::flat_hash_map<LineId, Line> lines_;
  absl::btree_set<std::pair<absl::Time, JobId>> by_due_;
};

// Where a refused job belongs. Jobs share a line if they differ only in their names, labels and
// cluster rules. Nothing for one that has begun to start.
std::optional<LinePosition> PositionFor(const Job& job, v1::Obstacle::Code held_for,
                                        const Ledger& ledger);

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_LINES_H_
