#ifndef BERTH_BASE_HTTP_SERVER_H_
#define BERTH_BASE_HTTP_SERVER_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"

namespace httplib {
class Server;
}

namespace berth {

struct HttpRequest {
  // Empty if the query lacks it.
  std::string Parameter(const std::string& name) const;

  // The Host header.
  std::string host;
  std::string path;
  std::multimap<std::string, std::string> parameters;
};

struct HttpResponse {
  enum Status { kOk = 200, kForbidden = 403, kNotFound = 404, kUnavailable = 503 };

  Status status = kOk;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
};

// Answers GET and HEAD on its own threads, until it is destroyed. It refuses every other method.
class HttpServer {
 public:
  struct Options {
    // Numeric, and in brackets for IPv6. Empty means every interface.
    std::string host;
    // Zero picks a free one.
    int port = 0;
    // Sent with every response.
    std::map<std::string, std::string> headers;
  };

  // Calls may overlap.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const Options& options, Handler handler);

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  // HOST:PORT, with the real port.
  const std::string& address() const { return address_; }

 private:
  HttpServer(std::unique_ptr<httplib::Server> server, std::string address);

  const std::unique_ptr<httplib::Server> server_;
  const std::string address_;
  std::jthread listener_;
};

}  // namespace berth

#endif  // BERTH_BASE_HTTP_SERVER_H_
