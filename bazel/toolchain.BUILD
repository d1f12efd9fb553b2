load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load("@rules_cc//cc:defs.bzl", "cc_toolchain")
load(":environment.bzl", "PREFIX")

package(default_visibility = ["//visibility:public"])

TRIPLE = "x86_64-conda-linux-gnu"

exports_files(glob(["bin/*"]))

toolchain(
    name = "toolchain",
    toolchain = ":gcc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)

# The compiler and third-party headers are not action inputs, which keeps sandboxes small. Caching
# stays correct because PREFIX is in every command line and holds the hash of environment.yml.
filegroup(name = "no_files")

cc_toolchain(
    name = "gcc",
    all_files = ":no_files",
    compiler_files = ":no_files",
    dwp_files = ":no_files",
    linker_files = ":no_files",
    objcopy_files = ":no_files",
    strip_files = ":no_files",
    toolchain_config = ":gcc_config",
)

cc_toolchain_config(
    name = "gcc_config",
    abi_libc_version = "local",
    abi_version = "local",
    builtin_sysroot = "{}/{}/sysroot".format(PREFIX, TRIPLE),
    compile_flags = [
        "-isystem{}/include".format(PREFIX),
        "-pthread",
        "-fstack-protector-strong",
        # Fused multiply-add rounds differently, and results must not depend on the processor.
        "-ffp-contract=off",
        "-Wall",
        "-Wextra",
        "-Werror",
        # Designated initializers leave fields out on purpose.
        "-Wno-missing-field-initializers",
        # Abseil silences this with pragmas, which GCC 14 forgets in a precompiled header.
        "-Wno-maybe-uninitialized",
        # Inline code in Abseil and protobuf must agree with their prebuilt release libraries.
        "-DNDEBUG",
        # GCC would spend a tenth of its time collecting garbage to stay below 1 GiB.
        "--param=ggc-min-heapsize=1000000",
    ],
    compiler = "gcc",
    cpu = "k8",
    cxx_builtin_include_directories = [
        "{}/include".format(PREFIX),
        "{}/lib/gcc".format(PREFIX),
        "{}/{}".format(PREFIX, TRIPLE),
    ],
    cxx_flags = ["-std=c++20"],
    dbg_compile_flags = ["-g"],
    host_system_name = TRIPLE,
    link_flags = [
        "-pthread",
        "-L{}/lib".format(PREFIX),
        "-Wl,-rpath,{}/lib".format(PREFIX),
        "-Wl,--as-needed",
        "-Wl,-z,relro,-z,now",
    ],
    link_libs = [
        "-lstdc++",
        "-lm",
    ],
    opt_compile_flags = ["-O2"],
    target_libc = "glibc",
    target_system_name = TRIPLE,
    tool_paths = {
        tool: "{}/bin/{}-{}".format(PREFIX, TRIPLE, tool)
        for tool in [
            "ar",
            "cpp",
            "gcc",
            "gcov",
            "ld",
            "nm",
            "objcopy",
            "objdump",
            "strip",
        ]
    } | {"llvm-cov": "/bin/false"},  # Required by the rule, unused with GCC.
    toolchain_identifier = TRIPLE,
)
