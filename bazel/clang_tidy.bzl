"""Runs clang-tidy as one cached action per source file."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "use_cpp_toolchain")
load(":compiler_flags.bzl", "clang_flags")

# clang-tidy counts suppressed warnings aloud even when it passes, so only a failure is shown.
_RUN_AND_REPORT_FAILURE = 'report=$1; shift; "$@" >"$report" 2>&1 || { cat "$report"; exit 1; }'

def _clang_tidy_impl(target, ctx):
    if ctx.rule.kind not in ["cc_binary", "cc_library", "cc_test"]:
        return []

    private_dependencies = getattr(ctx.rule.attr, "implementation_deps", [])
    compilation = cc_common.merge_compilation_contexts(compilation_contexts = [
        library[CcInfo].compilation_context
        for library in [target] + private_dependencies
    ])
    precompiled = ctx.attr._precompiled[OutputGroupInfo].for_clang.to_list()[0]
    flags = clang_flags(ctx, compilation) + [
        "-include-pch",
        precompiled.path,
        # Bazel knows that it is current; clang would look for its sources in another sandbox.
        "-Xclang",
        "-fno-validate-pch",
    ]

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
            inputs = depset([source, ctx.file._config, precompiled], transitive = [compilation.headers]),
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
        "_precompiled": attr.label(default = "//bazel/precompiled:everything"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
