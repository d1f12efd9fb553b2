"""Text files as C++ constants."""

load("//bazel:cc.bzl", "cc_library")

_DEFINE = """printf 'const std::string_view berth::{constant} = R"embedded(' && cat $(execpath {file}) && echo ')embedded";'"""

def cc_embedded_text(name, header, files, **kwargs):
    """Defines the `extern const std::string_view` constants that a header declares.

    Args:
      name: The name of the cc_library.
      header: The header.
      files: The file of each constant in the namespace `berth`.
      **kwargs: Passed to the cc_library.
    """
    commands = ["echo '#include \"{}/{}\"'".format(native.package_name(), header)] + [
        _DEFINE.format(constant = constant, file = file)
        for constant, file in files.items()
    ]
    native.genrule(
        name = name + "_source",
        srcs = files.values(),
        outs = [name + ".cc"],
        cmd = "({}) >$@".format(" && ".join(commands)),
        visibility = ["//visibility:private"],
    )
    cc_library(name = name, srcs = [name + ".cc"], hdrs = [header], **kwargs)
