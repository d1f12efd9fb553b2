#ifndef BERTH_WEB_DASHBOARD_DASHBOARD_H_
#define BERTH_WEB_DASHBOARD_DASHBOARD_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/http_server.h"
#include "web/dashboard/cluster_reader.h"

namespace berth {

// Answers a request for the page, its files or its data.
HttpResponse AnswerDashboard(const HttpRequest& request, ClusterReader& reader);

// Serves the dashboard on a loopback HOST:PORT. `reader` must outlive the result.
absl::StatusOr<std::unique_ptr<HttpServer>> ServeDashboard(const std::string& address,
                                                           ClusterReader& reader);

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_DASHBOARD_H_
