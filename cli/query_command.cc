#include "cli/query_command.h"

#include "absl/strings/str_cat.h"

namespace berth {

void QueryCommand::Declare(Flags& flags) {
  DeclareOwn(flags);
  cluster_.Declare(flags);
}

absl::Status QueryCommand::Run(const CommonFlags& common) {
  common_ = &common;
  const absl::StatusOr<Connection> connection = Connection::Open(common, cluster_);
  if (!connection.ok()) return connection.status();
  if (!connection->is_local() && common.has_config()) {
    PrintDiagnostic(
        "a server answers under its own settings; to try others, take a snapshot and give it to "
        "-f");
  }
  return Ask(connection->client());
}

Flag PodArgument::Declare(Flags& flags, const std::string& help) {
  flags.Add("-n,--namespace", "NAME", &namespace_name, "The pod's namespace");
  return flags.Add("POD", "[NAMESPACE/]NAME", &name, help);
}

absl::StatusOr<v1::PodRef> PodArgument::ToRef() const {
  const size_t slash = name->find('/');
  v1::PodRef ref;
  ref.set_name(name->substr(slash + 1));
  ref.set_namespace_(slash == std::string::npos ? namespace_name : name->substr(0, slash));
  if (ref.name().empty())
    return absl::InvalidArgumentError("the pod's name is empty; write NAME or NAMESPACE/NAME");
  if (namespace_name.empty() || namespace_name == ref.namespace_()) return ref;
  return absl::InvalidArgumentError(absl::StrCat("pod ", *name, " is not in the namespace ",
                                                 namespace_name,
                                                 " that -n names; give one of them"));
}

}  // namespace berth
