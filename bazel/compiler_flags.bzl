"""The command line with which Bazel would compile a source, for rules that run a compiler."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain")

def gcc_flags(ctx, compilation, copts):
    """The flags for GCC.

    Args:
      ctx: Of a rule or aspect that uses the C++ toolchain and the cpp fragment.
      compilation: The CompilationContext of the source.
      copts: The target's own flags.

    Returns:
      A list that names no source and no output.
    """
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    variables = cc_common.create_compile_variables(
        feature_configuration = features,
        cc_toolchain = toolchain,
        user_compile_flags = ctx.fragments.cpp.copts + copts,
        include_directories = compilation.includes,
        quote_include_directories = depset(["."], transitive = [compilation.quote_includes]),
        system_include_directories = compilation.system_includes,
        preprocessor_defines = compilation.defines,
        use_pic = True,
    )
    return cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = ACTION_NAMES.cpp_compile,
        variables = variables,
    )

def clang_flags(ctx, compilation):
    """The same for clang, which only lints."""
    return [flag for flag in gcc_flags(ctx, compilation, []) if not flag.startswith("--param")] + [
        # The target leads clang to the environment's libstdc++ rather than the machine's.
        "--target=" + find_cpp_toolchain(ctx).target_gnu_system_name,
        # Compiler warnings are GCC's job.
        "-w",
    ]
