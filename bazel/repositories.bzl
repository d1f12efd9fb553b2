"""Exposes the conda environment of environment.yml as @toolchain and @deps."""

def _conda_repository_impl(ctx):
    prefix = ctx.getenv("CONDA_PREFIX")
    if not prefix or not ctx.path(prefix + "/include/grpcpp").exists:
        fail("Berth's conda environment is not active. Run Bazel as `./dev bazel`.")

    for program in ctx.attr.programs:
        ctx.symlink("{}/bin/{}".format(prefix, program), "bin/" + program)

    libraries = sorted([
        file.basename.removeprefix("lib").removesuffix(".so")
        for file in ctx.path(prefix + "/lib").readdir()
        if file.basename.endswith(".so")
    ])
    ctx.file("environment.bzl", "PREFIX = {}\nLIBRARIES = {}\n".format(repr(prefix), libraries))
    ctx.symlink(ctx.attr.build_file, "BUILD.bazel")

_conda_repository = repository_rule(
    implementation = _conda_repository_impl,
    attrs = {
        "build_file": attr.label(doc = "May load PREFIX and LIBRARIES from :environment.bzl."),
        "programs": attr.string_list(doc = "Programs of the environment to link under bin/."),
    },
)

# buildifier: disable=unnamed-macro
def berth_repositories():
    """Declares every external repository."""

    # Bazel itself loads these rule sets, and would download them.
    for name in ["bazel_skylib", "rules_cc", "rules_python"]:
        native.local_repository(name = name, path = "bazel/stand_ins/" + name)

    _conda_repository(
        name = "toolchain",
        build_file = "//bazel:toolchain.BUILD",
        programs = ["clang-22", "clang-tidy", "grpc_cpp_plugin", "protoc"],
    )
    _conda_repository(
        name = "deps",
        build_file = "//bazel:deps.BUILD",
        programs = ["grpcurl"],
    )
