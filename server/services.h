#ifndef BERTH_SERVER_SERVICES_H_
#define BERTH_SERVER_SERVICES_H_

#include <memory>
#include <optional>

#include "grpcpp/impl/service_type.h"
#include "server/access.h"
#include "server/shared_engine.h"

namespace berth {

// The gRPC services over `engine`, which must outlive them. With `access`, only writers may
// schedule.
std::unique_ptr<grpc::Service> MakeSchedulerService(SharedEngine& engine,
                                                    std::optional<Access> access);
std::unique_ptr<grpc::Service> MakeInspectorService(SharedEngine& engine);

}  // namespace berth

#endif  // BERTH_SERVER_SERVICES_H_
