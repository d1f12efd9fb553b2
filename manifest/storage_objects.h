#ifndef BERTH_MANIFEST_STORAGE_OBJECTS_H_
#define BERTH_MANIFEST_STORAGE_OBJECTS_H_

#include "absl/types/span.h"
#include "berth/v1/state.pb.h"

// Checks on the claims and volumes in files. `base` is the cluster that the files go on top of.
namespace berth {

// Removes the claims, of volumes or of DRA, and the volumes that have no uid and that the API
// server has already made in `base`. As manifests they lack their bindings, which `kubectl apply`
// would keep.
void DropReappliedStorage(absl::Span<const v1::Changes* const> base, v1::Changes& objects);

// Whether the pods in `objects` use claims, and all claims or all volumes seem to be left out.
bool LacksStorage(absl::Span<const v1::Changes* const> base, const v1::Changes& objects);

}  // namespace berth

#endif  // BERTH_MANIFEST_STORAGE_OBJECTS_H_
