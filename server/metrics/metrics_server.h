#ifndef BERTH_SERVER_METRICS_METRICS_SERVER_H_
#define BERTH_SERVER_METRICS_METRICS_SERVER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/http_server.h"
#include "server/shared_engine.h"

namespace berth {

// Serves /metrics on HOST:PORT, or with :PORT on every interface. `engine` must outlive the result.
absl::StatusOr<std::unique_ptr<HttpServer>> ServeMetrics(const std::string& address,
                                                         SharedEngine& engine);

}  // namespace berth

#endif  // BERTH_SERVER_METRICS_METRICS_SERVER_H_
