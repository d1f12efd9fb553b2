#ifndef BERTH_SERVER_PRIVATE_INSPECTOR_H_
#define BERTH_SERVER_PRIVATE_INSPECTOR_H_

#include <memory>
#include <optional>

#include "absl/time/time.h"
#include "core/engine.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace berth {

// An `Inspector` service inside this process, with no socket. It lets a command query an engine
// loaded from files with the same code that queries a server.
class PrivateInspector {
 public:
  // With `fixed_time`, the engine's clock stands still at that time.
  PrivateInspector(std::unique_ptr<Engine> engine, std::optional<absl::Time> fixed_time);
  ~PrivateInspector();

  std::shared_ptr<grpc::Channel> Connect() const;

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace berth

#endif  // BERTH_SERVER_PRIVATE_INSPECTOR_H_
