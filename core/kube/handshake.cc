#include "core/kube/handshake.h"

#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/kube/annotations.h"

namespace berth {
namespace {

constexpr std::string_view kRequesting = "Requesting";

}  // namespace

bool HandshakeIsOpen(const Labels& annotations, const v1::Vendor& vendor) {
  return absl::StrContains(FindNonBlank(annotations, vendor.handshake_annotation()).value_or(""),
                           kRequesting);
}

std::optional<v1::NodeEdit> HandshakesFor(const v1::Node& node, const Settings& settings,
                                          absl::Time now) {
  const Labels annotations = ToLabels(node.metadata().annotations());
  if (node.outside_pool()) return std::nullopt;
  v1::NodeEdit edit;
  for (const v1::Vendor& vendor : settings.vendors) {
    if (vendor.handshake_annotation().empty() || HandshakeIsOpen(annotations, vendor) ||
        !FindNonBlank(annotations, vendor.inventory_annotation())) {
      continue;
    }
    (*edit.mutable_annotations())[vendor.handshake_annotation()] =
        absl::StrCat(kRequesting, absl::FormatTime("_%Y-%m-%d %H:%M:%S", now, absl::UTCTimeZone()));
  }
  if (edit.annotations().empty()) return std::nullopt;
  edit.set_node(node.metadata().name());
  return edit;
}

}  // namespace berth
