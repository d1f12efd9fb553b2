// The large headers that tests and the linter parse besides.

#ifndef BERTH_BAZEL_PRECOMPILED_EVERYTHING_H_
#define BERTH_BAZEL_PRECOMPILED_EVERYTHING_H_

#include <filesystem>
#include <random>

#include "bazel/precompiled/libraries.h"
#include "berth/v1/inspector.grpc.pb.h"
#include "berth/v1/plan.pb.h"
#include "berth/v1/scheduler.grpc.pb.h"
#include "berth/v1/simulation.pb.h"
#include "berth/v1/snapshot.pb.h"
#include "gmock/gmock.h"
#include "grpcpp/grpcpp.h"

#endif  // BERTH_BAZEL_PRECOMPILED_EVERYTHING_H_
