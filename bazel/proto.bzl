"""C++ libraries from .proto files, which are named relative to their top-level folder."""

load("//bazel:cc.bzl", "cc_library")

_PROTOC = "@toolchain//:bin/protoc"
_GRPC_PLUGIN = "@toolchain//:bin/grpc_cpp_plugin"

def _generated_library(name, srcs, imports, suffix, generator_flags, tools, **kwargs):
    package = native.package_name()
    import_root = package.partition("/")[0]
    stems = [src.removesuffix(".proto") + suffix for src in srcs]
    headers = [stem + ".h" for stem in stems]
    sources = [stem + ".cc" for stem in stems]
    up_to_import_root = "/".join([".."] * package.count("/"))

    native.genrule(
        name = name + "_sources",
        srcs = depset(srcs + imports).to_list(),
        outs = headers + sources,
        cmd = " ".join(
            ["$(execpath {})".format(_PROTOC), "--proto_path=" + import_root] +
            [flag.format(out = "$(BINDIR)/" + import_root) for flag in generator_flags] +
            ["$(execpath {})".format(src) for src in srcs],
        ),
        tools = [_PROTOC] + tools,
        visibility = ["//visibility:private"],
    )
    cc_library(
        name = name,
        srcs = sources,
        hdrs = headers,
        # Generated code is not ours to fix: no warnings, and its headers count as system headers.
        copts = ["-w"],
        includes = [up_to_import_root],
        **kwargs
    )

def cc_message_library(name, srcs, imports = [], deps = [], **kwargs):
    """Message classes, with no dependency on gRPC.

    Args:
      name: The name of the cc_library.
      srcs: .proto files.
      imports: .proto files that `srcs` import, besides the well-known types.
      deps: The cc_message_library of each import.
      **kwargs: Passed to the cc_library.
    """
    _generated_library(
        name = name,
        srcs = srcs,
        imports = imports,
        suffix = ".pb",
        generator_flags = ["--cpp_out={out}"],
        tools = [],
        deps = deps + ["@deps//:protobuf"],
        **kwargs
    )

def cc_service_library(name, srcs, imports, messages, **kwargs):
    """gRPC stubs and service base classes.

    Args:
      name: The name of the cc_library.
      srcs: .proto files that declare services.
      imports: .proto files that `srcs` import.
      messages: The cc_message_library of each of `srcs`.
      **kwargs: Passed to the cc_library.
    """
    _generated_library(
        name = name,
        srcs = srcs,
        imports = imports,
        suffix = ".grpc.pb",
        generator_flags = [
            "--plugin=protoc-gen-grpc=$(execpath {})".format(_GRPC_PLUGIN),
            "--grpc_out={out}",
        ],
        tools = [_GRPC_PLUGIN],
        deps = messages + ["@deps//:grpc"],
        **kwargs
    )
