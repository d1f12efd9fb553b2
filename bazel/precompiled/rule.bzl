"""Compiles a header once, for GCC and for clang-tidy."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("//bazel:compiler_flags.bzl", "clang_flags", "gcc_flags")

_FOR_LINTING = [
    "-fpch-instantiate-templates",
    # Only our own code is judged.
    "-Xclang",
    "-skip-function-bodies",
    # The files lie elsewhere in each sandbox.
    "-Xclang",
    "-fmodules-embed-all-files",
]

def _precompiled_header_impl(ctx):
    compilation = cc_common.merge_compilation_contexts(
        compilation_contexts = [library[CcInfo].compilation_context for library in ctx.attr.deps] +
                               [cc_common.create_compilation_context(headers = depset(ctx.files.includes))],
    )

    # GCC looks for NAME.gch beside NAME, and parses NAME if the flags have made that unusable.
    header = ctx.actions.declare_file(ctx.label.name + ".inc")
    ctx.actions.symlink(output = header, target_file = ctx.file.hdr)

    def precompile(compiler, flags, suffix):
        output = ctx.actions.declare_file(header.basename + suffix)
        ctx.actions.run(
            executable = compiler,
            arguments = flags + ["-x", "c++-header", header.path, "-o", output.path],
            inputs = depset([header], transitive = [compilation.headers]),
            outputs = [output],
            mnemonic = "PrecompileHeader",
            use_default_shell_env = True,
        )
        return output

    gcc = find_cpp_toolchain(ctx).compiler_executable
    for_gcc = precompile(gcc, gcc_flags(ctx, compilation, ctx.attr.copts), ".gch")
    for_clang = precompile(ctx.file._clang, clang_flags(ctx, compilation) + _FOR_LINTING, ".pch")
    own = cc_common.create_compilation_context(headers = depset([header, for_gcc]))
    return [
        CcInfo(compilation_context = cc_common.merge_compilation_contexts(
            compilation_contexts = [own, compilation],
        )),
        OutputGroupInfo(for_clang = depset([for_clang])),
    ]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    attrs = {
        "copts": attr.string_list(doc = "Those of the sources that use it."),
        "deps": attr.label_list(providers = [CcInfo]),
        "hdr": attr.label(allow_single_file = [".h"]),
        "includes": attr.label_list(allow_files = [".h"], doc = "Our headers that `hdr` includes."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_clang": attr.label(default = "@toolchain//:bin/clang-22", allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
