#ifndef BERTH_CLIENT_SYNC_STREAM_H_
#define BERTH_CLIENT_SYNC_STREAM_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"

namespace berth {

// One `Sync` call. Any error ends it for good, and nothing is retried. No two calls may overlap.
//
// Destroying it without `Close` breaks the stream, so the server stops answering until the next
// snapshot.
class SyncStream {
 public:
  virtual ~SyncStream() = default;

  // Returns once the server has applied `request`.
  virtual absl::StatusOr<v1::SyncResponse> Send(const v1::SyncRequest& request,
                                                absl::Duration timeout) = 0;

  // Gives up ownership and leaves the server answering from the state sent.
  virtual absl::Status Close(absl::Duration timeout) = 0;

  // False once the stream is known to have ended.
  virtual bool IsOpen() const = 0;
};

}  // namespace berth

#endif  // BERTH_CLIENT_SYNC_STREAM_H_
