#ifndef BERTH_TESTS_SUPPORT_OBJECTS_H_
#define BERTH_TESTS_SUPPORT_OBJECTS_H_

#include <string>
#include <vector>

#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/state.pb.h"

namespace berth::test {

inline constexpr int kCardMemoryMib = 16000;

// A HAMi node with ample CPU and memory, and cards named NAME-gpu0, NAME-gpu1 and so on.
v1::Node GpuNode(const std::string& name, int cards = 1);

// A pending pod that asks for a share of one card, by default all of its memory.
v1::Pod GpuPod(const std::string& name, int memory_mib = kCardMemoryMib);

// `pod` as the API server shows it once `grant` has been bound.
v1::Pod Bound(v1::Pod pod, const v1::Grant& grant);

v1::PodRef Ref(const std::string& name);

v1::Changes Objects(const std::vector<v1::Node>& nodes, const std::vector<v1::Pod>& pods = {});

v1::SyncRequest SyncPart(const v1::Changes& changes, bool snapshot_complete);

// A Filter, Score or Allocate request for a whole pod.
template <typename Request>
Request For(const v1::Pod& pod) {
  Request request;
  *request.mutable_pod() = pod;
  return request;
}

// A Filter, Score, Allocate or Release request for a pod that was sent before.
template <typename Request>
Request For(const v1::PodRef& ref) {
  Request request;
  *request.mutable_pod_ref() = ref;
  return request;
}

}  // namespace berth::test

#endif  // BERTH_TESTS_SUPPORT_OBJECTS_H_
