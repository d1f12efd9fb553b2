"""Lets Bazel's own packages load. Berth builds none of these targets."""

def py_binary(**_kwargs):
    pass

def py_library(**_kwargs):
    pass

def py_test(**_kwargs):
    pass
