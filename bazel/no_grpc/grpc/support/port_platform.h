// Hides the header of this name, which nearly every gRPC header includes, from core.
#error "core must not include gRPC. Put the code that needs it in server or client."

// A missing file stops the compiler, so that hundreds of later errors do not bury that message.
#include "bazel/no_grpc/does_not_exist.h"
