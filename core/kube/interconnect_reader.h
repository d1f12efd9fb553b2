#ifndef BERTH_CORE_KUBE_INTERCONNECT_READER_H_
#define BERTH_CORE_KUBE_INTERCONNECT_READER_H_

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "core/kube/registered_device.h"
#include "core/model/interconnect.h"
#include "core/model/node.h"

namespace berth {

// Gathers what a node says of how its devices are connected. A failure adds nothing.
class InterconnectReader {
 public:
  // HAMi's scores for pairs of `devices`, the first of which will be at position `first`.
  absl::Status AddScores(std::string_view json, const std::vector<RegisteredDevice>& devices,
                         int first);
  // A node's own losses or scores, as a JSON object by number of devices.
  absl::Status AddRatings(std::string_view json, VendorId vendor,
                          int32_t Interconnect::SetRating::* amount);
  // Devices in a group of the same name are well linked.
  void AddToGroup(int position, std::string group, bool is_die);

  // Nothing if the devices of `node` are all unrelated.
  std::optional<Interconnect> Finish(const Node& node) &&;

 private:
  struct Member {
    int position;
    std::string group;
    bool is_die;
  };

  void Link(const Node& node, Interconnect& interconnect) const;

  std::vector<std::tuple<int, int, int32_t>> scores_;
  std::vector<Member> members_;
  std::vector<Interconnect::SetRating> ratings_;
  VendorId rated_vendor_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_INTERCONNECT_READER_H_
