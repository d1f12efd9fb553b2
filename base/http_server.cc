#include "base/http_server.h"

#include <httplib.h>

#include <string_view>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace berth {
namespace {

void Answer(const HttpServer::Handler& handler, const httplib::Request& request,
            httplib::Response& response) {
  if (request.method != "GET" && request.method != "HEAD") {
    response.status = httplib::MethodNotAllowed_405;
    response.set_header("Allow", "GET, HEAD");
    return;
  }
  HttpResponse answer = handler({.host = request.get_header_value("Host"),
                                 .path = request.path,
                                 .parameters = request.params});
  response.status = answer.status;
  response.set_content(std::move(answer.body), answer.content_type);
}

// Returns the port, or a negative number.
int Bind(httplib::Server& server, std::string_view host, int port) {
  if (host.empty()) {
    // [::] accepts both IPv4 and IPv6, but fails on a machine without IPv6.
    const int bound = Bind(server, "[::]", port);
    return bound >= 0 ? bound : Bind(server, "0.0.0.0", port);
  }
  const std::string bare(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
  if (port == 0) return server.bind_to_any_port(bare);
  return server.bind_to_port(bare, port) ? port : -1;
}

}  // namespace

std::string HttpRequest::Parameter(const std::string& name) const {
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : found->second;
}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const Options& options,
                                                              Handler handler) {
  auto server = std::make_unique<httplib::Server>();
  // By default two servers could share a port.
  server->set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // No keep-alive: an idle connection would occupy a thread, and the unread body of a rejected
  // request could be parsed as the next request.
  server->set_keep_alive_max_count(1);
  server->set_default_headers({options.headers.begin(), options.headers.end()});
  server->set_pre_routing_handler(
      [handler = std::move(handler)](const httplib::Request& request, httplib::Response& response) {
        Answer(handler, request, response);
        return httplib::Server::HandlerResponse::Handled;
      });
  const int port = Bind(*server, options.host, options.port);
  if (port < 0) {
    return absl::UnavailableError(
        absl::StrCat("cannot serve HTTP on ", options.host, ":", options.port,
                     ", which is in use or not allowed; stop its user, or choose another"));
  }
  return absl::WrapUnique(new HttpServer(std::move(server), absl::StrCat(options.host, ":", port)));
}

HttpServer::HttpServer(std::unique_ptr<httplib::Server> server, std::string address)
    : server_(std::move(server)),
      address_(std::move(address)),
      listener_([this] { server_->listen_after_bind(); }) {
  // Before the server is ready, `stop` does nothing.
  server_->wait_until_ready();
}

HttpServer::~HttpServer() { server_->stop(); }

}  // namespace berth
