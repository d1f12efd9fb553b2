#include "manifest/trace.h"

#include <string_view>

#include "absl/container/flat_hash_map.h"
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

// Reads what nodes and pods have in common, and leaves the cards to `read_cards`.
template <typename Item>
absl::StatusOr<std::vector<Item>> ReadItems(const std::string& path,
                                            const std::vector<std::string_view>& columns,
                                            const std::vector<std::string_view>& optional_columns,
                                            void (*read_cards)(CsvRow&, Item&)) {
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
    item.cpu_milli = row.Integer("cpu_milli", 0, kMaxAmount);
    item.memory_mib = row.Integer("memory_mib", 0, kMaxAmount);
    read_cards(row, item);
  });
  if (!status.ok()) return status;
  return items;
}

void ReadNodeCards(CsvRow& row, TraceNode& node) {
  node.cards = row.Integer("gpu", 0, kMaxCards);
  node.model = row.Text("model");
}

void ReadPodCards(CsvRow& row, TracePod& pod) {
  pod.cards = row.Integer("num_gpu", 0, kMaxCards);
  pod.milli_per_card = row.Integer("gpu_milli", pod.cards > 0 ? 1 : 0, kMilliPerCard);
  const std::string models = row.Text("gpu_spec");
  for (const std::string_view model : absl::StrSplit(models, '|', absl::SkipWhitespace())) {
    pod.models.emplace_back(absl::StripAsciiWhitespace(model));
  }
}

void ReadPodCardsAndTimes(CsvRow& row, TimedPod& pod) {
  ReadPodCards(row, pod);
  const int64_t start = row.Integer(
      row.Text("scheduled_time").empty() ? "creation_time" : "scheduled_time", 0, kMaxTime);
  pod.seconds = row.Integer("deletion_time", start, kMaxTime) - start;
}

std::vector<std::string_view> PodColumns() {
  return {"name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"};
}

}  // namespace

absl::StatusOr<std::vector<TraceNode>> ReadTraceNodes(const std::string& path) {
  return ReadItems(path, {"sn", "cpu_milli", "memory_mib", "gpu", "model"}, {}, &ReadNodeCards);
}

absl::StatusOr<std::vector<TracePod>> ReadTracePods(const std::string& path) {
  return ReadItems(path, PodColumns(), {"gpu_spec"}, &ReadPodCards);
}

absl::StatusOr<std::vector<TimedPod>> ReadTimedPods(const std::string& path) {
  std::vector<std::string_view> columns = PodColumns();
  columns.insert(columns.end(), {"creation_time", "deletion_time"});
  return ReadItems(path, columns, {"gpu_spec", "scheduled_time"}, &ReadPodCardsAndTimes);
}

}  // namespace berth
