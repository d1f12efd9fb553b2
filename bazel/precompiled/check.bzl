"""Compiles each library's headers without the precompiled header, which hides missing includes."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("//bazel:compiler_flags.bzl", "gcc_flags")

def _check_headers_impl(target, ctx):
    if ctx.rule.kind != "cc_library":
        return []
    headers = [header for header in ctx.rule.files.hdrs if header.is_source]
    if not headers:
        return []

    compilation = target[CcInfo].compilation_context
    stamp = ctx.actions.declare_file(ctx.label.name + ".checked_headers")

    # One compiler run for a whole library keeps the check quick.
    includes = [flag for header in headers for flag in ["-include", header.path]]
    ctx.actions.run_shell(
        command = 'stamp=$1; shift; "$@" -fsyntax-only -x c++ /dev/null && : >"$stamp"',
        arguments = [stamp.path, find_cpp_toolchain(ctx).compiler_executable] +
                    gcc_flags(ctx, compilation, []) + includes,
        inputs = compilation.headers,
        outputs = [stamp],
        mnemonic = "CheckHeaders",
        progress_message = "Compiling the headers of %{label} on their own",
        use_default_shell_env = True,
    )
    return [OutputGroupInfo(checked_headers = depset([stamp]))]

check_headers = aspect(
    implementation = _check_headers_impl,
    attrs = {"_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain")},
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
