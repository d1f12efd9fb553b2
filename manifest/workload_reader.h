#ifndef BERTH_MANIFEST_WORKLOAD_READER_H_
#define BERTH_MANIFEST_WORKLOAD_READER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "berth/v1/batch.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/model/selector.h"
#include "manifest/yaml_tree.h"

namespace berth {

// What a controller keeps running for one object.
struct Workload {
  struct Replicas {
    // Its name is the stem of theirs.
    v1::Pod pattern;
    int64_t count = 0;
    // Those that exist already have these labels, and meet these requirements on their labels.
    std::map<std::string, std::string> labels;
    Selector requirements;
  };

  // Leaves it a single pod, which carries the fault.
  void Invalidate(std::string_view fault);

  // The file and the line.
  std::string place;
  std::string name;
  std::string namespace_name;
  std::vector<Replicas> replicas;
  std::optional<v1::PodGroup> group;
};

// Nothing unless the object is a Deployment, StatefulSet, ReplicaSet, Job or Volcano Job. One that
// is faulty comes back invalidated.
std::optional<Workload> ReadWorkload(std::string_view file, const YamlNode& object,
                                     std::string_view kind);

}  // namespace berth

#endif  // BERTH_MANIFEST_WORKLOAD_READER_H_
