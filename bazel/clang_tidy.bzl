"""Runs clang-tidy as one cached action per source file."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

# clang-tidy counts suppressed warnings aloud even when it passes, so only a failure is shown.
_RUN_AND_REPORT_FAILURE = 'report=$1; shift; "$@" >"$report" 2>&1 || { cat "$report"; exit 1; }'

def _compiler_flags(ctx, compilation):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    variables = cc_common.create_compile_variables(
        feature_configuration = features,
        cc_toolchain = toolchain,
        user_compile_flags = ctx.rule.attr.copts,
        include_directories = compilation.includes,
        quote_include_directories = compilation.quote_includes,
        system_include_directories = compilation.system_includes,
        preprocessor_defines = depset(ctx.rule.attr.local_defines, transitive = [compilation.defines]),
    )
    return cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = ACTION_NAMES.cpp_compile,
        variables = variables,
    ) + [
        # The target leads clang to the environment's libstdc++ rather than the machine's.
        "--target=" + toolchain.target_gnu_system_name,
        # Compiler warnings are GCC's job.
        "-w",
    ]

def _clang_tidy_impl(target, ctx):
    if ctx.rule.kind not in ["cc_binary", "cc_library", "cc_test"]:
        return []

    private_dependencies = getattr(ctx.rule.attr, "implementation_deps", [])
    compilation = cc_common.merge_compilation_contexts(compilation_contexts = [
        library[CcInfo].compilation_context
        for library in [target] + private_dependencies
    ])
    flags = _compiler_flags(ctx, compilation)

    reports = []
    for source in ctx.rule.files.srcs:
        if not source.is_source or source.extension != "cc":
            continue
        report = ctx.actions.declare_file("{}.clang_tidy/{}.txt".format(ctx.label.name, source.path))
        ctx.actions.run_shell(
            command = _RUN_AND_REPORT_FAILURE,
            arguments = [
                report.path,
                ctx.file._clang_tidy.path,
                "--quiet",
                "--config-file=" + ctx.file._config.path,
                source.path,
                "--",
            ] + flags,
            inputs = depset([source, ctx.file._config], transitive = [compilation.headers]),
            tools = [ctx.file._clang_tidy],
            outputs = [report],
            mnemonic = "ClangTidy",
            progress_message = "Linting " + source.short_path,
        )
        reports.append(report)
    return [OutputGroupInfo(clang_tidy = depset(reports))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_clang_tidy": attr.label(default = "@toolchain//:bin/clang-tidy", allow_single_file = True),
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
