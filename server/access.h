#ifndef BERTH_SERVER_ACCESS_H_
#define BERTH_SERVER_ACCESS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace grpc {
class AuthContext;
class ServerCredentials;
}  // namespace grpc

namespace berth {

// Authentication and authorization over TCP. A caller needs a certificate signed by the CA, and
// only those named in `writers` may schedule.
struct Access {
  // Mutual TLS from the three files, which are read again for each new connection. The result must
  // outlive the server.
  absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Credentials() const;

  // PERMISSION_DENIED, with the remedy, unless the caller is a writer.
  absl::Status CheckWriter(const grpc::AuthContext& caller) const;

  // Paths of PEM files.
  std::string certificate;
  std::string key;
  std::string authority;
  // Subject alternative names, or the common names of certificates that have none.
  std::vector<std::string> writers;
};

}  // namespace berth

#endif  // BERTH_SERVER_ACCESS_H_
