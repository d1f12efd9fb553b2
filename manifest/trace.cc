#include "manifest/trace.h"

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "manifest/csv_table.h"

namespace berth {
namespace {

constexpr int64_t kMaxAmount = 1'000'000'000;
constexpr int kMaxCards = 64;
// Leaves room for Unix times.
constexpr int64_t kMaxTime = 10'000'000'000;
constexpr int kMaxJobNodes = 10'000;
constexpr int kMaxJobPods = 4096;
// A replay's time grows with the time that jobs wait.
constexpr int64_t kMaxJobSeconds = int64_t{366} * 24 * 3600;

// Reads the name, which is the first column, and leaves the rest to `read_rest`.
template <typename Item>
absl::StatusOr<std::vector<Item>> ReadItems(const std::string& path,
                                            const std::vector<std::string_view>& columns,
                                            const std::vector<std::string_view>& optional_columns,
                                            absl::FunctionRef<void(CsvRow&, Item&)> read_rest) {
  const std::string_view name_column = columns.front();
  std::vector<Item> items;
  absl::flat_hash_map<std::string, int> lines_by_name;
  absl::Status status = ReadCsvTable(path, columns, optional_columns, [&](CsvRow& row) {
    Item& item = items.emplace_back();
    item.name = row.Text(name_column);
    if (item.name.empty()) row.Reject(name_column, "every row needs a name");
    if (absl::EqualsIgnoreCase(item.name, "total"))
      row.Reject(name_column, "remove the row of totals");
    if (const auto [first, is_new] = lines_by_name.try_emplace(item.name, row.line()); !is_new) {
      row.Reject(name_column, absl::StrCat("so is that of line ", first->second, "; rename one"));
    }
    read_rest(row, item);
  });
  if (!status.ok()) return status;
  return items;
}

void ReadHost(CsvRow& row, auto& item) {
  item.cpu_milli = row.Integer("cpu_milli", 0, kMaxAmount);
  item.memory_mib = row.Integer("memory_mib", 0, kMaxAmount);
}

void ReadNode(CsvRow& row, TraceNode& node) {
  ReadHost(row, node);
  node.cards = row.Integer("gpu", 0, kMaxCards);
  node.model = row.Text("model");
}

void ReadPod(CsvRow& row, TracePod& pod) {
  ReadHost(row, pod);
  pod.cards = row.Integer("num_gpu", 0, kMaxCards);
  pod.milli_per_card = row.Integer("gpu_milli", pod.cards > 0 ? 1 : 0, kMilliPerCard);
  const std::string models = row.Text("gpu_spec");
  for (const std::string_view model : absl::StrSplit(models, '|', absl::SkipWhitespace())) {
    pod.models.emplace_back(absl::StripAsciiWhitespace(model));
  }
}

void ReadTimedPod(CsvRow& row, TimedPod& pod) {
  ReadPod(row, pod);
  const int64_t start = row.Integer(
      row.Text("scheduled_time").empty() ? "creation_time" : "scheduled_time", 0, kMaxTime);
  pod.seconds = row.Integer("deletion_time", start, kMaxTime) - start;
}

std::vector<std::string_view> PodColumns() {
  return {"name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"};
}

}  // namespace

absl::StatusOr<std::vector<TraceNode>> ReadTraceNodes(const std::string& path) {
  return ReadItems<TraceNode>(path, {"sn", "cpu_milli", "memory_mib", "gpu", "model"}, {},
                              ReadNode);
}

absl::StatusOr<std::vector<TracePod>> ReadTracePods(const std::string& path) {
  return ReadItems<TracePod>(path, PodColumns(), {"gpu_spec"}, ReadPod);
}

absl::StatusOr<std::vector<TimedPod>> ReadTimedPods(const std::string& path) {
  std::vector<std::string_view> columns = PodColumns();
  columns.insert(columns.end(), {"creation_time", "deletion_time"});
  return ReadItems<TimedPod>(path, columns, {"gpu_spec", "scheduled_time"}, ReadTimedPod);
}

absl::StatusOr<std::vector<TraceQueue>> ReadTraceQueues(const std::string& path) {
  int total = 0;
  return ReadItems<TraceQueue>(path, {"queue", "nodes"}, {}, [&](CsvRow& row, TraceQueue& queue) {
    if (queue.name == "root") row.Reject("queue", "that name is of the whole cluster; rename it");
    queue.nodes = row.Integer("nodes", 0, kMaxJobNodes);
    total += queue.nodes;
    if (total > kMaxJobNodes)
      row.Reject("nodes", absl::StrCat("the queues may have ", kMaxJobNodes, " nodes in all"));
  });
}

absl::StatusOr<std::vector<TraceJob>> ReadTraceJobs(const std::string& path,
                                                    const std::vector<TraceQueue>& queues) {
  absl::flat_hash_map<std::string_view, int> positions;
  int nodes = 0;
  for (const TraceQueue& queue : queues) {
    positions.emplace(queue.name, positions.size());
    nodes += queue.nodes;
  }
  const auto read = [&](CsvRow& row, TraceJob& job) {
    const auto queue = positions.find(row.Text("queue"));
    if (queue == positions.end()) {
      row.Reject("queue", "add it to the file of queues");
      return;
    }
    job.queue = queue->second;
    job.submit_time = row.Integer("submit_time", 0, kMaxTime);
    job.duration = row.Integer("duration", 0, kMaxJobSeconds);
    job.pods = row.Integer("pods", 1, kMaxJobPods);
    job.cards_per_pod = row.Integer("num_gpu", 1, kCardsPerNode);
    if (row.status().ok() && job.LeastNodes() > nodes) {
      row.Reject("pods", absl::StrCat("the job needs ", job.LeastNodes(),
                                      " nodes, and the queues have ", nodes, " in all"));
    }
  };
  return ReadItems<TraceJob>(path, {"name", "queue", "submit_time", "duration", "pods", "num_gpu"},
                             {}, read);
}

}  // namespace berth
