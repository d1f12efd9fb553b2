#ifndef BERTH_SERVER_SOCKET_LOCK_H_
#define BERTH_SERVER_SOCKET_LOCK_H_

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace berth {

// An exclusive lock on a Unix socket's path, taken on the file PATH.lock until destruction.
//
// gRPC unlinks any socket at its path, even a live one, so keep the lock while gRPC listens.
class SocketLock {
 public:
  // Fails unless `path` is free or is a socket on which nobody listens.
  static absl::StatusOr<std::unique_ptr<SocketLock>> Acquire(const std::string& path);

  SocketLock(const SocketLock&) = delete;
  SocketLock& operator=(const SocketLock&) = delete;
  ~SocketLock();

 private:
  explicit SocketLock(int lock_descriptor) : lock_descriptor_(lock_descriptor) {}

  int lock_descriptor_;
};

// Runs `create` under a umask that makes new files private to their owner. A later chmod would
// leave other users a moment in which to connect.
void WithPrivateUmask(absl::FunctionRef<void()> create);

}  // namespace berth

#endif  // BERTH_SERVER_SOCKET_LOCK_H_
