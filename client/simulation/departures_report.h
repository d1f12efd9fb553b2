#ifndef BERTH_CLIENT_SIMULATION_DEPARTURES_REPORT_H_
#define BERTH_CLIENT_SIMULATION_DEPARTURES_REPORT_H_

#include <cstdint>
#include <string>
#include <vector>

namespace berth {

// How long the pods of one size waited, over all runs.
struct WaitFigures {
  // "no GPU", "part of a GPU", "1 GPU", "2 GPUs" and so on.
  std::string size;
  int64_t pods = 0;
  // They count below with their waits so far.
  int64_t still_waiting = 0;
  double mean_seconds = 0;
  int64_t median_seconds = 0;
  int64_t p99_seconds = 0;
  int64_t max_seconds = 0;
};

// What a simulation with departures measured after its warm-up.
struct DeparturesReport {
  std::string policy;
  double load = 0;
  int nodes = 0;
  int gpus = 0;
  // The trace's pods whose durations were cut.
  int pods_cut = 0;
  // Of a run, on average.
  double measured_hours = 0;
  // Percentages of the GPU capacity, averaged over time.
  double mean_allocation = 0;
  std::vector<double> allocation_by_seed;
  // From the smallest size up.
  std::vector<WaitFigures> waits;
};

}  // namespace berth

#endif  // BERTH_CLIENT_SIMULATION_DEPARTURES_REPORT_H_
