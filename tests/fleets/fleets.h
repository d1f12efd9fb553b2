#ifndef BERTH_TESTS_FLEETS_FLEETS_H_
#define BERTH_TESTS_FLEETS_FLEETS_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "berth/v1/kubernetes.pb.h"

namespace berth::test {

// The profiles that HAMi allows by default on an A100 of 40 GB, as its plugin registers them.
inline constexpr std::string_view kA100Profiles =
    R"([{"name":"1g.5gb","memoryMB":4864,"core":15,"sliceCount":1,"placements":[{"start":0,"size":1},)"
    R"({"start":1,"size":1},{"start":2,"size":1},{"start":3,"size":1},{"start":4,"size":1},)"
    R"({"start":5,"size":1},{"start":6,"size":1}]},)"
    R"({"name":"2g.10gb","memoryMB":9856,"core":29,"sliceCount":2,"placements":[)"
    R"({"start":0,"size":2},{"start":2,"size":2},{"start":4,"size":2}]},)"
    R"({"name":"3g.20gb","memoryMB":19968,"core":43,"sliceCount":3,"placements":[)"
    R"({"start":0,"size":4},{"start":4,"size":4}]},)"
    R"({"name":"7g.40gb","memoryMB":40192,"core":100,"sliceCount":7,"placements":[)"
    R"({"start":0,"size":8}]}])";

using Texts = std::map<std::string, std::string>;

// Nodes of one vendor, and the pods that its users send.
struct Fleet {
  struct Ask {
    Texts limits;
    Texts annotations;
  };

  v1::Node Node(const std::string& node_name) const;
  static v1::Pod Pod(const std::string& pod_name, const Ask& ask);

  std::string name;
  Texts annotations;
  Texts allocatable;
  std::vector<Ask> asks;
  Texts labels;
};

// One for each way of handing out devices. The first is NVIDIA's plain sharing.
const std::vector<Fleet>& Fleets();

// It must exist.
const Fleet& FleetNamed(std::string_view name);

// HAMi's JSON for `count` NVIDIA cards in MIG mode.
std::string MigCards(int count);

}  // namespace berth::test

#endif  // BERTH_TESTS_FLEETS_FLEETS_H_
