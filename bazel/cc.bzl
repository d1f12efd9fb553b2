"""The C++ rules, each starting from a precompiled header."""

load("@rules_cc//cc:defs.bzl", plain_binary = "cc_binary", plain_library = "cc_library", plain_test = "cc_test")

# Optimizing a test takes longer than running it. The libraries that it tests are the real ones.
TEST_COPTS = ["-Og"]

def _with_header(rule, header, copts = [], deps = [], **kwargs):
    rule(
        copts = ["-include", "bazel/precompiled/{}.inc".format(header)] + copts,
        deps = deps + ["//bazel/precompiled:" + header],
        **kwargs
    )

def cc_binary(**kwargs):
    _with_header(plain_binary, "libraries", **kwargs)

def cc_library(copts = [], implementation_deps = [], **kwargs):
    if native.package_name().partition("/")[0] == "core":
        copts = copts + ["-Ibazel/no_grpc"]
        implementation_deps = implementation_deps + ["//bazel/no_grpc"]
    _with_header(
        plain_library,
        "libraries",
        copts = copts,
        implementation_deps = implementation_deps,
        **kwargs
    )

def cc_test(**kwargs):
    _with_header(plain_test, "everything", copts = TEST_COPTS, **kwargs)
