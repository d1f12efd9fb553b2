#ifndef BERTH_SERVER_SERVICES_H_
#define BERTH_SERVER_SERVICES_H_

#include <memory>

#include "grpcpp/impl/service_type.h"
#include "server/shared_engine.h"

namespace berth {

// The gRPC faces of `engine`, which must outlive them.
std::unique_ptr<grpc::Service> MakeSchedulerService(SharedEngine& engine);
std::unique_ptr<grpc::Service> MakeInspectorService(SharedEngine& engine);

}  // namespace berth

#endif  // BERTH_SERVER_SERVICES_H_
