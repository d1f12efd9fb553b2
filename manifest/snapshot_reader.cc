#include "manifest/snapshot_reader.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "manifest/input_file.h"
#include "manifest/message_reader.h"

namespace berth {

bool IsSnapshot(const YamlNode& document) {
  // Storage systems have a Snapshot too.
  const std::string& version = document["apiVersion"].text;
  return document["kind"].text == "Snapshot" &&
         (version.empty() || version.starts_with("berth.dev/"));
}

void SnapshotReader::AddItem(std::string_view file, const YamlNode& item) {
  items_status_.Update(FillMessage(file, item, UnknownKeys::kRefuse, *snapshot_.add_items()));
}

absl::Status SnapshotReader::Finish(const std::string& file, const YamlNode& document) {
  if (file_) {
    return ErrorAtLine(file, document.line,
                       absl::StrCat("a second snapshot, after the one in ", *file_, "; give one"));
  }
  const absl::Status filled = FillMessage(file, document, UnknownKeys::kRefuse, snapshot_);
  // A different format version would explain any other error, so it is reported first.
  if (const int format = snapshot_.header().format_version();
      format != kReadableSnapshotFormat && (format != 0 || filled.ok())) {
    return ErrorAtLine(
        file, document.line,
        absl::StrCat("header.formatVersion is ", format == 0 ? "missing" : absl::StrCat(format),
                     ", and this berth reads ", kReadableSnapshotFormat,
                     "; use the version of berth that wrote the snapshot"));
  }
  file_ = file;
  return filled.ok() ? items_status_ : filled;
}

void SnapshotReader::MoveTo(Manifests& manifests) && {
  if (!file_) return;
  manifests.snapshot = std::move(snapshot_);
  manifests.snapshot_name = *std::move(file_);
}

}  // namespace berth
