#include "web/dashboard/dashboard.h"

#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/listen_address.h"
#include "google/protobuf/json/json.h"
#include "web/dashboard/assets.h"
#include "web/dashboard/cells.h"
#include "web/dashboard/job_view.h"
#include "web/dashboard/queue_tree.h"
#include "web/dashboard/usage_view.h"
#include "web/dashboard/view.h"
#include "web/theme.h"

namespace berth {
namespace {

// The content security policy: the browser loads nothing from elsewhere, and turns no string into
// markup.
constexpr char kContentSecurityPolicy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

// Guards against DNS rebinding: another site can point its name at 127.0.0.1, but the Host header
// then has that name. Any port is accepted, as a tunnel may change it.
bool NamesLoopback(const std::string& host) {
  const auto is_loopback = [](const std::string& text) {
    const absl::StatusOr<ListenAddress> address = ListenAddress::Parse(text);
    return address.ok() && !address->is_socket();
  };
  return is_loopback(host) || is_loopback(host + ":80");
}

std::optional<HttpResponse> FindFile(const std::string& path) {
  const std::map<std::string_view, std::string_view> files = {
      {"/", kIndexHtml},           {"/theme.css", kThemeCss}, {"/dashboard.css", kDashboardCss},
      {"/dom.js", kDomJs},         {"/main.js", kMainJs},     {"/map.js", kMapJs},
      {"/nodes.js", kNodesJs},     {"/panels.js", kPanelsJs}, {"/words.js", kWordsJs},
      {"/address.js", kAddressJs}, {"/ask.js", kAskJs},       {"/detail.js", kDetailJs},
      {"/job.js", kJobJs},         {"/queues.js", kQueuesJs}, {"/usage.js", kUsageJs}};
  const auto file = files.find(path);
  if (file == files.end()) return std::nullopt;
  std::string_view type = "html";
  if (path.ends_with(".css")) type = "css";
  if (path.ends_with(".js")) type = "javascript";
  return HttpResponse{.content_type = absl::StrCat("text/", type, "; charset=utf-8"),
                      .body = std::string(file->second)};
}

HttpResponse Failure(const absl::Status& status) {
  return {.status = absl::IsNotFound(status) ? HttpResponse::kNotFound : HttpResponse::kUnavailable,
          .body = std::string(status.message())};
}

HttpResponse Json(const google::protobuf::Message& message) {
  HttpResponse response = {.content_type = "application/json"};
  const absl::Status printed = google::protobuf::json::MessageToJsonString(
      message, &response.body, {.always_print_fields_with_no_presence = true});
  return printed.ok() ? response : Failure(printed);
}

HttpResponse JsonOrFailure(const auto& answer) {
  return answer.ok() ? Json(*answer) : Failure(answer.status());
}

int NumberIn(const std::string& text) {
  int number = 0;
  return absl::SimpleAtoi(text, &number) ? number : 1;
}

v1::DashboardView ViewFor(const HttpRequest& request, ClusterReader& reader) {
  const ViewRequest wanted = {.search = request.Parameter("search"),
                              .group = request.Parameter("group"),
                              .node_page = NumberIn(request.Parameter("page")),
                              .pending_page = NumberIn(request.Parameter("pending"))};
  Poller<ClusterReader::Copy>::Reading reading = reader.Latest();
  Poller<Membership>::Reading membership;
  if (!wanted.group.empty()) membership = reader.LatestMembership();
  const std::string id =
      absl::StrCat(absl::ToUnixNanos(reading.time), "/", absl::ToUnixNanos(membership.time));
  v1::DashboardView view;
  if (request.Parameter("have") == id) {
    view.set_unchanged(true);
  } else {
    const ClusterReader::Copy& copy = *reading.value;
    view = MakeView(copy.overview, copy.inventory, membership.value.get(), wanted);
    view.set_reading(id);
    view.set_source(copy.source.name);
    view.set_awaits_membership(!wanted.group.empty() && !membership.value);
  }
  reading.status.Update(membership.status);
  view.set_error(reading.status.message());
  return view;
}

v1::UsageView ViewUsage(const HttpRequest& request, ClusterReader& reader) {
  const Poller<v1::UsageResponse>::Reading usage = reader.LatestUsage();
  v1::UsageView view;
  if (usage.value) {
    const Poller<ClusterReader::Copy>::Reading copy = reader.Latest();
    view = MakeUsageView(*usage.value, QueueTree(copy.value->overview), request.Parameter("search"),
                         NumberIn(request.Parameter("days")));
  }
  view.set_is_awaited(!usage.value && usage.status.ok());
  view.set_error(usage.status.message());
  return view;
}

absl::StatusOr<v1::ListedNode> ViewNode(const std::string& name, ClusterReader& reader) {
  absl::StatusOr<v1::NodeInventory> node = reader.ReadNode(name);
  if (!node.ok()) return node.status();
  v1::ListedNode listed;
  *listed.mutable_cells() = CellsOf(*node);
  *listed.mutable_node() = *std::move(node);
  return listed;
}

}  // namespace

HttpResponse AnswerDashboard(const HttpRequest& request, ClusterReader& reader) {
  if (!NamesLoopback(request.host)) {
    return {.status = HttpResponse::kForbidden,
            .body = "the Host header is not loopback; open the page as localhost or 127.0.0.1\n"};
  }
  const std::string name = request.Parameter("name");
  if (request.path == "/api/view") return Json(ViewFor(request, reader));
  if (request.path == "/api/usage") return Json(ViewUsage(request, reader));
  if (request.path == "/api/node") return JsonOrFailure(ViewNode(name, reader));
  if (request.path == "/api/job") return JsonOrFailure(ViewGang(name, reader));
  if (request.path == "/api/pod") return JsonOrFailure(ViewJobOf(name, reader));
  return FindFile(request.path).value_or(Failure(absl::NotFoundError("the dashboard is at /\n")));
}

absl::StatusOr<std::unique_ptr<HttpServer>> ServeDashboard(const std::string& address,
                                                           ClusterReader& reader) {
  const absl::StatusOr<ListenAddress> loopback = ListenAddress::Parse(address);
  if (!loopback.ok() || loopback->is_socket()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--listen ", address,
                     ": the dashboard has no login, so it needs a loopback port; write "
                     "127.0.0.1:PORT or [::1]:PORT"));
  }
  return HttpServer::Start(
      {.host = loopback->host,
       .port = loopback->port,
       .headers = {{"Cache-Control", "no-store"},
                   {"Content-Security-Policy", kContentSecurityPolicy},
                   {"Cross-Origin-Resource-Policy", "same-origin"},
                   {"X-Content-Type-Options", "nosniff"}}},
      [&reader](const HttpRequest& request) { return AnswerDashboard(request, reader); });
}

}  // namespace berth
