#include "cli/leader_tunnel.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "re2/re2.h"

namespace berth {
namespace {

// The chart's --inspector-listen.
constexpr int kInspectorPort = 50052;
// Long enough for a person to log in.
constexpr absl::Duration kKubectlTimeout = absl::Minutes(2);

}  // namespace

absl::Status LeaderTunnel::Follow() {
  std::string namespace_name;
  std::string lease_name;
  if (!RE2::FullMatch(options_.lease, "([^/]+)/([^/]+)", &namespace_name, &lease_name)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--lease ", options_.lease, ": write NAMESPACE/NAME, such as ", Options().lease));
  }
  const absl::StatusOr<std::string> pod = ReadHolder(namespace_name, lease_name);
  if (!pod.ok()) return pod.status();
  const bool is_open = forwarder_ && !forwarder_->AwaitExit(absl::ZeroDuration());
  if (is_open && leader_ == absl::StrCat(namespace_name, "/", *pod)) return absl::OkStatus();
  return Open(namespace_name, *pod);
}

absl::StatusOr<std::string> LeaderTunnel::ReadHolder(const std::string& namespace_name,
                                                     const std::string& lease_name) const {
  const std::unique_ptr<Subprocess> kubectl =
      Kubectl(namespace_name, {"get", "leases.coordination.k8s.io/" + lease_name,
                               "--output=jsonpath={.spec.holderIdentity}"});
  const std::optional<int> exit_code = kubectl->AwaitExit(kKubectlTimeout);
  if (exit_code == Subprocess::kNotStarted) {
    return absl::FailedPreconditionError(
        "cannot run kubectl; put it on the PATH, or give --server or -f");
  }
  if (exit_code != 0) {
    return absl::UnavailableError(absl::StrCat(
        "kubectl could not read the Lease ", options_.lease, "; it needs the Role ", lease_name,
        "-reader, or --lease NAMESPACE/NAME if Berth is installed under another name"));
  }
  // The holder is the pod's name, an underscore and a random id.
  const std::string holder = kubectl->AwaitFirstLine(absl::ZeroDuration());
  if (holder.empty()) {
    return absl::UnavailableError(absl::StrCat("nobody holds the Lease ", options_.lease,
                                               "; try again once a replica of Berth leads"));
  }
  return holder.substr(0, holder.find('_'));
}

absl::Status LeaderTunnel::Open(const std::string& namespace_name, const std::string& pod) {
  forwarder_ = Kubectl(namespace_name, {"port-forward", "--address=127.0.0.1", "pod/" + pod,
                                        absl::StrCat(":", kInspectorPort)});
  const std::string leader = absl::StrCat(namespace_name, "/", pod);
  if (!RE2::PartialMatch(forwarder_->AwaitFirstLine(kKubectlTimeout), R"((127\.0\.0\.1:\d+))",
                         &address_)) {
    forwarder_.reset();
    return absl::UnavailableError(
        absl::StrCat("kubectl could not forward a port to the leader, pod ", leader,
                     "; that needs Berth's reader Role, or another try if the pod has just gone"));
  }
  leader_ = leader;
  return absl::OkStatus();
}

std::unique_ptr<Subprocess> LeaderTunnel::Kubectl(const std::string& namespace_name,
                                                  std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"kubectl", "--namespace=" + namespace_name});
  arguments.insert(arguments.end(), options_.kubectl_flags.begin(), options_.kubectl_flags.end());
  return std::make_unique<Subprocess>(std::move(arguments));
}

}  // namespace berth
