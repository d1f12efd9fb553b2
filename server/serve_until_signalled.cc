#include <glog/logging.h>
#include <semaphore.h>

#include <csignal>
#include <memory>
#include <utility>

#include "server/server.h"

namespace berth {
namespace {

sem_t stop_requests;

// Unlike sigwait, a handler also works in a process that has already started threads.
class StopSignals {
 public:
  StopSignals() {
    sem_init(&stop_requests, /*pshared=*/0, /*value=*/0);
    struct sigaction action{};
    action.sa_handler = [](int) { sem_post(&stop_requests); };
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, &previous_interrupt_);
    sigaction(SIGTERM, &action, &previous_terminate_);
  }

  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  ~StopSignals() {
    sigaction(SIGINT, &previous_interrupt_, nullptr);
    sigaction(SIGTERM, &previous_terminate_, nullptr);
    sem_destroy(&stop_requests);
  }

 private:
  struct sigaction previous_interrupt_{};
  struct sigaction previous_terminate_{};
};

}  // namespace

absl::Status ServeUntilSignalled(std::unique_ptr<Engine> engine, const Server::Options& options) {
  const StopSignals handled_signals;
  const absl::StatusOr<std::unique_ptr<Server>> server = Server::Start(std::move(engine), options);
  if (!server.ok()) return server.status();
  LOG_IF(INFO, !options.inspector_address.empty())
      << "serving Inspector alone on " << (*server)->inspector_address();
  LOG_IF(INFO, !options.metrics_address.empty())
      << "serving metrics on " << (*server)->metrics_address();
  LOG(INFO) << "listening on " << (*server)->address();
  while (sem_wait(&stop_requests) != 0) {
    // Another signal interrupted the wait.
  }
  LOG(INFO) << "shutting down";
  (*server)->Shutdown();
  return absl::OkStatus();
}

}  // namespace berth
