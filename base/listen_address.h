#ifndef BERTH_BASE_LISTEN_ADDRESS_H_
#define BERTH_BASE_LISTEN_ADDRESS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace berth {

// A port or a Unix socket.
struct ListenAddress {
  enum class Reach { kThisMachine, kNetwork };

  // Touches neither the network nor the disk. An address beyond `reach` is INVALID_ARGUMENT.
  static absl::StatusOr<ListenAddress> Parse(std::string_view text,
                                             Reach reach = Reach::kThisMachine);

  bool is_socket() const { return !socket_path.empty(); }

  // In the form that gRPC both listens on and dials.
  std::string ToString() const;

  std::string socket_path;
  // Numeric, and in brackets for IPv6.
  std::string host;
  int port = 0;
};

}  // namespace berth

#endif  // BERTH_BASE_LISTEN_ADDRESS_H_
