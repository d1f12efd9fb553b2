#include "core/kube/interconnect_reader.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/kube/faults.h"
#include "core/kube/json_reader.h"

namespace berth {
namespace {

constexpr int64_t kMaxLinkScore = 1'000'000;
// A vendor's own interconnect counts as ten NVLinks.
constexpr int32_t kGroupLink = 1000;

// The score of each link of one device.
struct DeviceLinks {
  std::string uuid;
  IntegerMap scores;
};

absl::Status ReadLinks(JsonValue value, DeviceLinks& out) {
  return ReadJsonObject(value, "uuid", out.uuid, "score", out.scores);
}

bool IsWired(const Device& device) { return device.kind->wiring != nullptr; }

void FindTwins(const Node& node, Interconnect& interconnect) {
  const int count = std::ssize(node.devices);
  const auto are_twins = [&](int a, int b) {
    if (IsWired(node.devices[a]) || IsWired(node.devices[b])) return false;
    for (int other = 0; other < count; ++other) {
      if (other != a && other != b && interconnect.Link(a, other) != interconnect.Link(b, other)) {
        return false;
      }
    }
    return true;
  };
  for (int position = 0; position < count; ++position) {
    int twin = 0;
    while (twin < position && !are_twins(twin, position)) ++twin;
    interconnect.places[position].twin = twin;
  }
}

}  // namespace

absl::Status InterconnectReader::AddScores(std::string_view json,
                                           const std::vector<RegisteredDevice>& devices,
                                           int first) {
  const auto links = ParseJsonArray(json, "device", ReadLinks);
  if (!links.ok()) return links.status();
  absl::flat_hash_map<std::string_view, int> positions;
  for (const RegisteredDevice& device : devices) positions[device.id] = first++;
  for (const auto& [uuid, scores] : *links) {
    for (const auto& [other, score] : scores) {
      if (uuid == other || !positions.contains(uuid) || !positions.contains(other)) continue;
      scores_.emplace_back(positions[uuid], positions[other],
                           std::clamp<int64_t>(score, 0, kMaxLinkScore));
    }
  }
  return absl::OkStatus();
}

absl::Status InterconnectReader::AddRatings(std::string_view json, VendorId vendor,
                                            int32_t Interconnect::SetRating::* amount) {
  const absl::StatusOr<IntegerMap> amounts = ParseIntegerMap(json);
  if (!amounts.ok()) return amounts.status();
  std::vector<Interconnect::SetRating> ratings = ratings_;
  for (const auto& [key, value] : *amounts) {
    int32_t count = 0;
    if (!absl::SimpleAtoi(key, &count) || count < 0 || count > kMaxDevicesPerNode) {
      return Malformed(Quoted(key), " is not a number of devices");
    }
    const auto known = std::ranges::find(ratings, count, &Interconnect::SetRating::count);
    (known == ratings.end() ? ratings.emplace_back(count) : *known).*amount =
        std::clamp(value, -kMaxLinkScore, kMaxLinkScore);
  }
  ratings_ = std::move(ratings);
  rated_vendor_ = vendor;
  return absl::OkStatus();
}

void InterconnectReader::AddToGroup(int position, std::string group, bool is_die) {
  members_.push_back({position, std::move(group), is_die});
}

void InterconnectReader::Link(const Node& node, Interconnect& interconnect) const {
  const int count = std::ssize(node.devices);
  interconnect.links.resize(size_t{1} * count * count);
  const auto link = [&](int a, int b, int32_t score) {
    if (a != b) interconnect.links[a * count + b] = interconnect.links[b * count + a] = score;
  };
  for (int a = 0; a < count; ++a) {
    const Device& device = node.devices[a];
    for (int b = 0; b < a && IsWired(device); ++b) {
      if (node.devices[b].kind->vendor != device.kind->vendor) continue;
      link(a, b, kGroupLink * device.kind->wiring->Link(device.index, node.devices[b].index) / 100);
    }
  }
  for (const Member& a : members_) {
    for (const Member& b : members_) {
      if (a.group == b.group) link(a.position, b.position, kGroupLink);
    }
  }
  for (const auto& [from, to, score] : scores_) link(from, to, score);
}

std::optional<Interconnect> InterconnectReader::Finish(const Node& node) && {
  // Drops the scores of a vendor whose devices were not added, because of a later fault.
  std::erase_if(scores_, [&](const auto& score) {
    return std::max(std::get<0>(score), std::get<1>(score)) >= std::ssize(node.devices);
  });
  if (scores_.empty() && members_.empty() && ratings_.empty() &&
      std::ranges::none_of(node.devices, IsWired)) {
    return std::nullopt;
  }
  Interconnect interconnect{.ratings = std::move(ratings_), .rated_vendor = rated_vendor_};
  interconnect.places.reserve(node.devices.size());
  for (const Device& device : node.devices) interconnect.places.push_back({device.index});
  for (const Member& member : members_) {
    if (!member.is_die) continue;
    interconnect.places[member.position].card =
        std::ranges::find(members_, member.group, &Member::group)->position;
  }
  if (node.devices.size() > kMaxCardsInSet) return interconnect;
  Link(node, interconnect);
  FindTwins(node, interconnect);
  for (const auto& [from, to, score] : scores_) {
    for (size_t i = 0; i < node.devices.size() && !interconnect.places[from].scored; ++i) {
      interconnect.places[i].scored =
          node.devices[i].kind->vendor == node.devices[from].kind->vendor;
    }
  }
  return interconnect;
}

}  // namespace berth
