#include "server/private_inspector.h"

#include <utility>

#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/services.h"
#include "server/shared_engine.h"

namespace berth {

struct PrivateInspector::Parts {
  Parts(std::unique_ptr<Engine> loaded, std::optional<absl::Time> fixed_time)
      : engine(std::move(loaded), fixed_time),
        service(MakeInspectorService(engine)),
        server(grpc::ServerBuilder()
                   .SetMaxReceiveMessageSize(-1)
                   .RegisterService(service.get())
                   .BuildAndStart()) {}

  SharedEngine engine;
  const std::unique_ptr<grpc::Service> service;
  const std::unique_ptr<grpc::Server> server;
};

PrivateInspector::PrivateInspector(std::unique_ptr<Engine> engine,
                                   std::optional<absl::Time> fixed_time)
    : parts_(std::make_unique<Parts>(std::move(engine), fixed_time)) {}

PrivateInspector::~PrivateInspector() = default;

std::shared_ptr<grpc::Channel> PrivateInspector::Connect() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return parts_->server->InProcessChannel(arguments);
}

}  // namespace berth
