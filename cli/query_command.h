#ifndef BERTH_CLI_QUERY_COMMAND_H_
#define BERTH_CLI_QUERY_COMMAND_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "berth/v1/state.pb.h"
#include "cli/command.h"
#include "cli/connection.h"
#include "cli/output.h"
#include "client/client.h"

namespace berth {

// A command that sends a query to a server, or to an engine loaded from files, and prints the
// answer.
class QueryCommand : public Command {
 public:
  void Declare(Flags& flags) final;
  absl::Status Run(const CommonFlags& common) final;

 protected:
  // Prints the answer as JSON, or else as `format` makes it.
  template <typename Response>
  absl::Status Show(const absl::StatusOr<Response>& answer, auto format) const {
    if (!answer.ok()) return answer.status();
    return common_->json ? PrintJson(*answer) : Print(format(*answer));
  }

  // Valid in `Ask`.
  const CommonFlags& common() const { return *common_; }
  const std::vector<std::string>& files() const { return cluster_.files; }

 private:
  virtual void DeclareOwn(Flags& flags) = 0;
  virtual absl::Status Ask(const Client& client) = 0;

  ClusterFlags cluster_;
  const CommonFlags* common_ = nullptr;
};

// A pod on the command line: NAME, NAMESPACE/NAME, or NAME with -n.
struct PodArgument {
  // Returns the positional argument.
  Flag Declare(Flags& flags, const std::string& help);
  absl::StatusOr<v1::PodRef> ToRef() const;

  std::optional<std::string> name;
  std::string namespace_name;
};

}  // namespace berth

#endif  // BERTH_CLI_QUERY_COMMAND_H_
