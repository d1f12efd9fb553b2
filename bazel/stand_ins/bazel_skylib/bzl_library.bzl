"""Lets Bazel's own packages load. Berth builds none of these targets."""

def bzl_library(**_kwargs):
    pass
