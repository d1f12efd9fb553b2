#ifndef BERTH_SERVER_SOCKET_CLAIM_H_
#define BERTH_SERVER_SOCKET_CLAIM_H_

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace berth {

// The sole right to a Unix socket's path, held as a lock on PATH.lock until destruction.
//
// gRPC unlinks any socket in its way, live or not, so hold a claim for as long as gRPC listens.
class SocketClaim {
 public:
  // Fails unless `path` is free or is a socket on which nobody listens.
  static absl::StatusOr<std::unique_ptr<SocketClaim>> Acquire(const std::string& path);

  SocketClaim(const SocketClaim&) = delete;
  SocketClaim& operator=(const SocketClaim&) = delete;
  ~SocketClaim();

 private:
  explicit SocketClaim(int lock_descriptor) : lock_descriptor_(lock_descriptor) {}

  int lock_descriptor_;
};

// Files that `create` makes are for their owner only, from the start. A later chmod would leave
// others a moment in which to connect.
void WithPrivateUmask(absl::FunctionRef<void()> create);

}  // namespace berth

#endif  // BERTH_SERVER_SOCKET_CLAIM_H_
