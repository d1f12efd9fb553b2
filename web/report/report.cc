#include "web/report/report.h"

#include <format>
#include <functional>
#include <numeric>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "web/report/chart.h"
#include "web/report/html.h"
#include "web/report/page.h"

namespace berth {
namespace {

using Packings = google::protobuf::RepeatedPtrField<v1::Simulation>;
using Timings = google::protobuf::RepeatedPtrField<v1::Departures>;
using SampleFigure = double (v1::Sample::*)() const;

// Until the cluster is nearly full, every policy allocates all that is asked.
constexpr double kFillingShownFrom = 0.6;
constexpr std::string_view kStrandedNote = "Free, but of no use to the commonest recent pods";

std::string Seconds(double value) { return std::format("{:.1f}&nbsp;s", value); }

std::string MeanPercent(const v1::Statistic& figure) {
  if (figure.runs() == 0) return "not reached";
  if (!figure.has_standard_deviation()) return Percent(figure.mean());
  return std::format(R"({} <span class="faint">± {:.2f}</span>)", Percent(figure.mean()),
                     figure.standard_deviation());
}

std::string OverSeeds(int seeds) {
  return seeds == 1 ? "" : std::format(" Figures and lines are means of {} seeds.", seeds);
}

std::vector<Series> Curves(const auto& results, SampleFigure figure, double shown_from = 0) {
  std::vector<Series> curves;
  for (const auto& result : results) {
    Series& curve = curves.emplace_back(result.policy());
    for (int i = shown_from * result.samples_size(); i < result.samples_size(); ++i) {
      curve.points.push_back({result.samples(i).position(), (result.samples(i).*figure)()});
    }
  }
  return curves;
}

std::string PackingSection(const Packings& packings) {
  std::vector<FigureRow> rows;
  for (const v1::Simulation& packing : packings) {
    rows.push_back(
        {SeriesLabel(rows.size(), packing.policy()),
         {MeanPercent(packing.allocation_at_100()),
          MeanPercent(packing.allocation_at_first_refusal()),
          MeanPercent(packing.final_allocation()), Percent(packing.samples().rbegin()->stranded()),
          std::format("{:.0f}", packing.pods_refused().mean())}});
  }
  const v1::Simulation& first = packings[0];
  const std::string arrivals =
      first.has_load()
          ? std::format("in random order until they ask for {:g}% of the GPUs", 100 * first.load())
          : "in the order of the file";
  return Section(
      "Filling the cluster",
      std::format("Pods arrive {}. None leaves, and none is tried twice.{}", arrivals,
                  OverSeeds(first.runs_size())),
      Table("Policy",
            {"Allocated at 100% demand", "At first refusal", "In the end", "Stranded in the end",
             "Pods refused"},
            rows) +
          Charts(
              {DrawLines({.title = "GPU allocated, by demand",
                          .note = "The last part of the run, where policies differ",
                          .x_unit = "%",
                          .y_unit = "%",
                          .from_zero = false,
                          .series = Curves(packings, &v1::Sample::allocation, kFillingShownFrom)}),
               DrawLines({.title = "GPU stranded, by demand",
                          .note = std::string(kStrandedNote),
                          .x_unit = "%",
                          .y_unit = "%",
                          .series = Curves(packings, &v1::Sample::stranded)})}));
}

FigureRow WaitingRow(const v1::Departures& timing, size_t position) {
  double pods = 0;
  double seconds = 0;
  const v1::WaitFigures& early = timing.warm_up_waits();
  int still_waiting = early.still_waiting();
  for (const v1::WaitFigures& waits : timing.waits()) {
    pods += waits.pods();
    seconds += waits.pods() * waits.mean_seconds();
    still_waiting += waits.still_waiting();
  }
  const double stranded = std::transform_reduce(
      timing.samples().begin(), timing.samples().end(), 0.0, std::plus(),
      [&](const v1::Sample& sample) { return sample.stranded() / timing.samples_size(); });
  const auto per_seed = [&](double count) {
    const int seeds = timing.allocation_by_seed_size();
    return std::format("{:.{}f}", count / seeds, seeds == 1 ? 0 : 1);
  };
  return {SeriesLabel(position, timing.policy()),
          {Percent(timing.mean_allocation()), Percent(stranded), Seconds(seconds / pods),
           per_seed(early.pods()),
           Seconds((seconds + early.pods() * early.mean_seconds()) / (pods + early.pods())),
           per_seed(still_waiting)}};
}

// Every policy meets the same arrivals, and so has the same sizes.
std::string WaitBars(const Timings& timings, std::string_view title,
                     double (v1::WaitFigures::*figure)() const) {
  Chart chart = {.title = std::string(title),
                 .note = "A pod that still waits at the end counts with its wait so far",
                 .y_unit = " s"};
  for (const v1::Departures& timing : timings) {
    Series& bars = chart.series.emplace_back(timing.policy());
    for (int i = 0; i < timing.waits_size(); ++i) {
      bars.points.push_back({static_cast<double>(i), (timing.waits(i).*figure)()});
    }
  }
  std::vector<std::string> sizes;
  for (const v1::WaitFigures& waits : timings[0].waits()) sizes.push_back(waits.size());
  return DrawBars(chart, sizes);
}

std::string WaitingSection(const Timings& timings, std::string_view why_none) {
  constexpr std::string_view kTitle = "Waiting time";
  if (timings.empty()) return Section(kTitle, why_none, "");
  std::vector<FigureRow> rows;
  for (const v1::Departures& timing : timings) rows.push_back(WaitingRow(timing, rows.size()));
  const v1::Departures& first = timings[0];
  return Section(
      kTitle,
      std::format("Random pods arrive, wait if they must, run and leave. If none waited, they "
                  "would hold {:g}% of the GPUs. {:.1f} hours are measured, after a warm-up. "
                  "The mean wait and the bars are of the pods that arrive in those hours.{}",
                  100 * first.load(), first.measured_hours(),
                  OverSeeds(first.allocation_by_seed_size())),
      Table("Policy",
            {"Mean allocated", "Mean stranded", "Mean wait", "Pods waiting since the warm-up",
             "Mean wait with those", "Pods waiting at the end"},
            rows) +
          Charts(
              {WaitBars(timings, "Mean wait, by size of pod", &v1::WaitFigures::mean_seconds),
               WaitBars(timings, "99th percentile of the wait, by size of pod",
                        &v1::WaitFigures::p99_seconds),
               DrawLines({.title = "Pods waiting, over time",
                          .note = "A line that keeps rising is a load that the policy cannot pack",
                          .x_unit = " h",
                          .series = Curves(timings, &v1::Sample::waiting_pods)}),
               DrawLines({.title = "GPU allocated, over time",
                          .note = "Every policy meets the same arrivals",
                          .x_unit = " h",
                          .y_unit = "%",
                          .from_zero = false,
                          .series = Curves(timings, &v1::Sample::allocation)})}));
}

}  // namespace

std::string RenderReport(const v1::PolicyComparison& comparison, const ReportInput& input) {
  const v1::Simulation& first = comparison.packing(0);
  return Page("Policies compared",
              std::format("Pods: {} · Nodes: {} · {} GPUs on {} nodes", input.pods_file,
                          input.nodes_file, first.gpus(), first.nodes()),
              PackingSection(comparison.packing()) +
                  WaitingSection(comparison.departures(), input.why_no_departures));
}

}  // namespace berth
