# The toolchain already searches the environment for headers and libraries, so each target only
# names what to link. The linker drops the libraries that a binary does not use.

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":environment.bzl", "LIBRARIES")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "absl",
    linkopts = ["-l" + library for library in LIBRARIES if library.startswith("absl_")],
)

cc_library(
    name = "benchmark",
    linkopts = ["-lbenchmark"],
)

cc_library(
    name = "benchmark_main",
    linkopts = ["-lbenchmark_main"],
    deps = [":benchmark"],
)

cc_library(name = "boost_headers")

cc_library(name = "cli11")

cc_library(
    name = "glog",
    defines = ["GLOG_USE_GLOG_EXPORT"],
    linkopts = ["-lglog"],
)

cc_library(
    name = "grpc",
    linkopts = [
        "-lgrpc++_reflection",
        "-lgrpc++",
        "-lgrpc",
        "-lgpr",
    ],
    visibility = [
        "@berth//bench:__subpackages__",
        "@berth//client:__pkg__",
        "@berth//proto:__subpackages__",
        "@berth//server:__pkg__",
        "@berth//tests:__subpackages__",
    ],
    deps = [
        ":protobuf",
        "@berth//bazel/grpc/health/v1:messages",
    ],
)

cc_library(
    name = "gtest",
    testonly = True,
    linkopts = [
        "-lgmock",
        "-lgtest",
    ],
)

cc_library(
    name = "gtest_main",
    testonly = True,
    linkopts = ["-lgmock_main"],
    deps = [":gtest"],
)

cc_library(name = "httplib")

cc_library(
    name = "prometheus",
    linkopts = ["-lprometheus-cpp-core"],
)

cc_library(
    name = "protobuf",
    defines = ["PROTOBUF_USE_DLLS"],
    linkopts = [
        "-lprotobuf",
        "-lutf8_validity",
    ],
    deps = [":absl"],
)

cc_library(
    name = "re2",
    linkopts = ["-lre2"],
    deps = [":absl"],
)

cc_library(
    name = "simdjson",
    linkopts = ["-lsimdjson"],
)

cc_library(
    name = "yaml",
    linkopts = ["-lyaml"],
)

alias(
    name = "grpcurl",
    actual = "bin/grpcurl",
)
