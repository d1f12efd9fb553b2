workspace(name = "berth")

load("//bazel:repositories.bzl", "berth_repositories")

berth_repositories()

register_toolchains("@toolchain")
