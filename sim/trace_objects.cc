#include "sim/trace_objects.h"

#include <algorithm>
#include <cstdint>
#include <format>
#include <string>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/fit/card_rules.h"
#include "core/kube/berth_annotations.h"
#include "core/model/model_name.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/wrappers.pb.h"

namespace berth {
namespace {

using Quantities = google::protobuf::Map<std::string, google::protobuf::StringValue>;

constexpr std::string_view kVendor = "NVIDIA";

void SetHostResources(int64_t cpu_milli, int64_t memory_mib, Quantities& quantities) {
  quantities["cpu"].set_value(absl::StrCat(cpu_milli, "m"));
  quantities["memory"].set_value(absl::StrCat(memory_mib, "Mi"));
}

std::string JsonString(const std::string& text) {
  google::protobuf::StringValue value;
  value.set_value(text);
  std::string json;
  ABSL_CHECK_OK(google::protobuf::json::MessageToJsonString(value, &json));
  return json;
}

std::string RegisterAnnotation(const TraceNode& row) {
  // HAMi's annotations use punctuation as separators, so a card's id leaves out any in the node's
  // name.
  std::string id_stem = row.name;
  std::ranges::replace_if(id_stem, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  const std::string model = JsonString(row.model);
  std::vector<std::string> cards;
  cards.reserve(row.cards);
  for (int index = 0; index < row.cards; ++index) {
    cards.push_back(std::format(R"({{"id":"GPU-{0}-{1}","index":{1},"count":{2},"devmem":{2},)"
                                R"("devcore":100,"type":{3},"mode":"hami-core","health":true}})",
                                id_stem, index, kMilliPerCard, model));
  }
  return absl::StrCat("[", absl::StrJoin(cards, ","), "]");
}

}  // namespace

v1::Node MakeNode(const TraceNode& row) {
  v1::Node node;
  node.mutable_metadata()->set_name(row.name);
  Quantities& allocatable = *node.mutable_status()->mutable_allocatable();
  SetHostResources(row.cpu_milli, row.memory_mib, allocatable);
  if (row.cards > 0) {
    // HAMi's device plugin advertises one unit for each slot of each card.
    allocatable[kCardCountResource].set_value(absl::StrCat(row.cards * kMilliPerCard));
    (*node.mutable_metadata()->mutable_annotations())["hami.io/node-nvidia-register"] =
        RegisterAnnotation(row);
  }
  return node;
}

v1::Pod MakePod(const TracePod& row) {
  v1::Pod pod;
  pod.mutable_metadata()->set_name(row.name);
  v1::Container& container = *pod.mutable_spec()->add_containers();
  container.set_name("main");
  SetHostResources(row.cpu_milli, row.memory_mib,
                   *container.mutable_resources()->mutable_requests());
  if (row.cards == 0) return pod;

  Quantities& limits = *container.mutable_resources()->mutable_limits();
  limits[kCardCountResource].set_value(absl::StrCat(row.cards));
  if (row.milli_per_card < kMilliPerCard) {
    limits["nvidia.com/gpumem"].set_value(absl::StrCat(row.milli_per_card));
  }
  if (row.is_movable) (*pod.mutable_metadata()->mutable_annotations())[kMovable] = "true";
  if (!row.models.empty()) {
    (*pod.mutable_metadata()->mutable_annotations())[kDeviceModel] = absl::StrJoin(row.models, ",");
  }
  return pod;
}

bool AllowsModel(const TracePod& row, std::string_view model) {
  return row.models.empty() || std::ranges::any_of(row.models, [&](const std::string& allowed) {
           return SameModel(allowed, model, kVendor);
         });
}

int CardIndex(std::string_view card_id) {
  int index = 0;
  ABSL_CHECK(absl::SimpleAtoi(card_id.substr(card_id.rfind('-') + 1), &index)) << card_id;
  return index;
}

}  // namespace berth
