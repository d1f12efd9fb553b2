#include <format>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "web/report/chart.h"
#include "web/report/html.h"
#include "web/report/page.h"
#include "web/report/report.h"

namespace berth {
namespace {

using Queue = v1::JobSimulation::Queue;
using Sample = v1::JobSimulation::Sample;

// More bars would leave no room for their labels.
constexpr size_t kMostQueuesPlotted = 16;

std::string Minutes(double value, int jobs) {
  return jobs == 0 ? "-" : std::format("{:.1f}&nbsp;min", value);
}

std::string MeanDelay(const v1::JobFigures& figures) {
  return Minutes(figures.mean_delay_minutes(), figures.jobs() - figures.unfinished_jobs());
}

std::string LargeDelay(const v1::JobFigures& figures) {
  return Minutes(figures.large_mean_delay_minutes(), figures.large_jobs());
}

FigureRow RowOf(std::string name, int nodes, const v1::JobFigures& figures, std::string alone,
                std::string large_alone) {
  return {std::move(name),
          {absl::StrCat(nodes), absl::StrCat(figures.jobs()), MeanDelay(figures), std::move(alone),
           LargeDelay(figures), std::move(large_alone), Percent(figures.lost_percent()),
           absl::StrCat(figures.evictions())}};
}

std::string DescribeAlone(const Queue& queue) {
  if (!queue.has_alone()) return "does not fit";
  return absl::StrCat(MeanDelay(queue.alone()), queue.is_worse_off() ? ", so worse off" : "");
}

// The bars have the numbers of the table's rows, as names would overlap.
std::string DelayBars(const v1::JobSimulation& simulation, std::string_view title,
                      double (v1::JobFigures::*figure)() const) {
  Chart chart = {.title = std::string(title),
                 .note = "By the queue's number in the table",
                 .y_unit = " min",
                 .series = {{"shared"}, {"alone"}}};
  std::vector<std::string> numbers;
  for (const Queue& queue : simulation.queues()) {
    if (numbers.size() == kMostQueuesPlotted) {
      absl::StrAppend(&chart.note, ", for the first ", kMostQueuesPlotted);
      break;
    }
    const auto position = static_cast<double>(numbers.size());
    chart.series[0].points.push_back({position, (queue.shared().*figure)()});
    if (queue.has_alone()) chart.series[1].points.push_back({position, (queue.alone().*figure)()});
    numbers.push_back(absl::StrCat(numbers.size() + 1));
  }
  return DrawBars(chart, numbers);
}

std::string QueueSection(const v1::JobSimulation& simulation) {
  std::vector<FigureRow> rows;
  for (const Queue& queue : simulation.queues()) {
    rows.push_back(RowOf(absl::StrCat(rows.size() + 1, ".&nbsp;", EscapeHtml(queue.name())),
                         queue.nodes(), queue.shared(), DescribeAlone(queue),
                         LargeDelay(queue.alone())));
  }
  const v1::JobFigures& total = simulation.total();
  rows.push_back(RowOf("All", simulation.nodes(), total, "", ""));
  return Section(
      "Delay by queue",
      std::format("A job's delay is its end, less its submission and its duration. Queues worse "
                  "off than alone on their own nodes: {}. Jobs that never finished: {}.",
                  simulation.queues_worse_off(), total.unfinished_jobs()),
      Table("Queue",
            {"Nodes", "Jobs", "Mean delay", "Mean delay alone", "Delay of 8+ GPUs",
             "Delay of 8+ GPUs alone", "Work lost", "Evictions"},
            rows) +
          Charts({DelayBars(simulation, "Mean delay", &v1::JobFigures::mean_delay_minutes),
                  DelayBars(simulation, "Mean delay of jobs of 8 GPUs or more",
                            &v1::JobFigures::large_mean_delay_minutes)}));
}

// A unit of which the replay has a few, and how many of it make a day.
std::pair<std::string, double> TimeUnit(const v1::JobSimulation& simulation) {
  const double days = simulation.samples().rbegin()->days();
  if (days >= 2) return {" d", 1};
  if (days * 24 >= 2) return {" h", 24};
  return {" s", 24 * 3600};
}

std::string OverTime(const v1::JobSimulation& simulation, std::string_view title,
                     std::string_view unit, double (Sample::*figure)() const) {
  const auto [time_unit, per_day] = TimeUnit(simulation);
  Chart chart = {.title = std::string(title),
                 .note = "Until the last job is submitted",
                 .x_unit = time_unit,
                 .y_unit = std::string(unit),
                 .series = {{"shared"}}};
  for (const Sample& sample : simulation.samples())
    chart.series[0].points.push_back({sample.days() * per_day, (sample.*figure)()});
  return DrawLines(chart);
}

}  // namespace

std::string RenderJobReport(const v1::JobSimulation& simulation, std::string_view jobs_file) {
  return Page(
      "Jobs of several queues",
      std::format("Jobs: {} · {} GPUs on {} nodes", jobs_file, simulation.gpus(),
                  simulation.nodes()),
      QueueSection(simulation) +
          Section("The shared cluster over time", "Each point is a mean since the one before.",
                  Charts({OverTime(simulation, "GPU allocated", "%", &Sample::allocation),
                          OverTime(simulation, "Jobs waiting", "", &Sample::waiting_jobs)})));
}

}  // namespace berth
