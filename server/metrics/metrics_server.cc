#include "server/metrics/metrics_server.h"

#include <prometheus/text_serializer.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "absl/base/thread_annotations.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "re2/re2.h"
#include "server/metrics/cluster_metrics.h"

namespace berth {
namespace {

using Clock = std::chrono::steady_clock;

// Anyone may scrape, so reading the cluster gets at most a hundredth of the engine's time.
constexpr int kPausePerReadTime = 100;
// Caps that pause, so that one read that waited long for the lock does not leave the metrics stale.
constexpr Clock::duration kLongestPause = std::chrono::seconds(10);

class Scraper {
 public:
  explicit Scraper(SharedEngine& engine) : engine_(engine) {}

  HttpResponse Answer(const HttpRequest& request) {
    if (request.path != "/metrics") {
      return {.status = HttpResponse::kNotFound, .body = "the metrics are at /metrics\n"};
    }
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
            .body = ClusterText() + serializer_.Serialize(engine_.decision_times().Collect())};
  }

 private:
  std::string ClusterText() {
    const absl::MutexLock lock(mutex_);
    if (const Clock::time_point start = Clock::now(); start >= next_read_) {
      const v1::OverviewResponse overview = engine_.inspector().Overview({}, engine_.Now()).value();
      cluster_text_ = serializer_.Serialize(ClusterMetrics(overview, engine_.IsWatched())) +
                      serializer_.Serialize(UsageMetrics(engine_.inspector().UsageTotals()));
      const Clock::duration work = Clock::now() - start;
      next_read_ = start + work + std::min(kPausePerReadTime * work, kLongestPause);
    }
    return cluster_text_;
  }

  SharedEngine& engine_;
  const prometheus::TextSerializer serializer_{};
  absl::Mutex mutex_;
  Clock::time_point next_read_ ABSL_GUARDED_BY(mutex_);
  std::string cluster_text_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> ServeMetrics(const std::string& address,
                                                         SharedEngine& engine) {
  std::string host;
  uint16_t port = 0;
  if (!RE2::FullMatch(address, R"(([0-9.]*|localhost|\[[0-9a-fA-F:]+\]):(\d+))", &host, &port)) {
    return absl::InvalidArgumentError(
        absl::StrCat("metrics address \"", absl::CHexEscape(address),
                     "\": write IP:PORT, or :PORT for every interface"));
  }
  return HttpServer::Start({.host = host, .port = port},
                           [scraper = std::make_shared<Scraper>(engine)](
                               const HttpRequest& request) { return scraper->Answer(request); });
}

}  // namespace berth
