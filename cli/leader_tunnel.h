#ifndef BERTH_CLI_LEADER_TUNNEL_H_
#define BERTH_CLI_LEADER_TUNNEL_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/subprocess.h"

namespace berth {

// A loopback port that leads to the `Inspector` of the replica which holds Berth's Lease.
//
// It runs kubectl, so every way to log in works, and Kubernetes decides who may read. No two calls
// may overlap.
class LeaderTunnel {
 public:
  struct Options {
    // NAMESPACE/NAME.
    std::string lease = "berth-system/berth";
    // For each run of kubectl, such as --context=staging.
    std::vector<std::string> kubectl_flags;
  };

  explicit LeaderTunnel(Options options) : options_(std::move(options)) {}

  // Reads the Lease, and opens the tunnel unless it already leads to the holder.
  absl::Status Follow();

  // Both as of the last `Follow` that succeeded. The leader is NAMESPACE/POD.
  const std::string& address() const { return address_; }
  const std::string& leader() const { return leader_; }

 private:
  absl::StatusOr<std::string> ReadHolder(const std::string& namespace_name,
                                         const std::string& lease_name) const;
  absl::Status Open(const std::string& namespace_name, const std::string& pod);
  std::unique_ptr<Subprocess> Kubectl(const std::string& namespace_name,
                                      std::vector<std::string> arguments) const;

  const Options options_;
  std::unique_ptr<Subprocess> forwarder_;
  std::string address_;
  std::string leader_;
};

}  // namespace berth

#endif  // BERTH_CLI_LEADER_TUNNEL_H_
