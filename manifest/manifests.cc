#include "manifest/manifests.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "manifest/input_file.h"
#include "manifest/object_collector.h"
#include "manifest/object_kinds.h"
#include "manifest/snapshot_reader.h"
#include "manifest/storage_objects.h"
#include "manifest/yaml_tree.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::vector<std::string>> FilesAt(const std::string& path) {
  std::error_code error;
  if (path == "-" || !fs::is_directory(path, error)) return std::vector{path};

  std::vector<std::string> files;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path extension = entry->path().extension();
    if (extension != ".yaml" && extension != ".yml" && extension != ".json") continue;
    // Whatever cannot be examined stays in the list, so that opening it gives the reason.
    std::error_code unexamined;
    if (!entry->is_directory(unexamined)) files.push_back(entry->path());
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot list " + path);
  if (files.empty()) {
    return absl::NotFoundError(
        absl::StrCat(path, " holds no .yaml, .yml or .json file; subfolders are not read"));
  }
  std::ranges::sort(files);
  return files;
}

absl::Status CheckIsManifest(const InputFile& file, const YamlNode& document) {
  if (document.type == YamlNode::Type::kScalar) {
    return ErrorAtLine(file.name(), document.line,
                       "expected a Kubernetes object, but found the text " + document.Describe());
  }
  bool has_kind = false;
  for (const YamlEntry& entry : document.entries) {
    if (entry.key == "kind" && std::exchange(has_kind, true)) {
      return ErrorAtLine(file.name(), entry.line,
                         "a second kind in one object; put a line of --- between objects");
    }
  }
  return absl::OkStatus();
}

absl::Status ReadFile(const std::string& path, ObjectCollector& collector,
                      SnapshotReader& snapshot) {
  absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return file.status();

  // Items that need their list's kind, which may come after them, and all that follow those.
  std::vector<YamlRef> waiting;
  const auto add_item = [&](const YamlNode& list, const YamlNode& item) {
    if (IsSnapshot(list)) {
      snapshot.AddItem(file->name(), item);
    } else {
      collector.Add(file->name(), item, KindOfItems(list));
    }
  };
  const auto on_item = [&](const YamlNode& list, YamlRef item) {
    if (waiting.empty() && !((*item)["kind"].text.empty() && list["kind"].text.empty())) {
      add_item(list, *item);
    } else {
      waiting.push_back(std::move(item));
    }
  };
  bool is_empty = true;
  const auto on_document = [&](const YamlNode& document) {
    is_empty = false;
    if (absl::Status status = CheckIsManifest(*file, document); !status.ok()) return status;
    for (const YamlRef& item : std::exchange(waiting, {})) add_item(document, *item);
    if (IsSnapshot(document)) return snapshot.Finish(file->name(), document);
    collector.Add(file->name(), document, "");
    return absl::OkStatus();
  };
  absl::Status status = ParseYaml(*file, {.on_document = on_document, .on_item = on_item});
  // A failed export leaves an empty file, which would make the cluster look emptier than it is.
  if (is_empty) collector.Note(file->name() + " holds no objects");
  return status;
}

}  // namespace

absl::StatusOr<Manifests> ReadManifests(
    const std::vector<std::string>& paths, const v1::Config& config,
    const std::function<absl::StatusOr<v1::Changes>()>& fetch_cluster) {
  ObjectCollector collector(config);
  SnapshotReader snapshot;
  for (const std::string& path : paths) {
    const absl::StatusOr<std::vector<std::string>> files = FilesAt(path);
    if (!files.ok()) return files.status();
    for (const std::string& file : *files) {
      if (absl::Status status = ReadFile(file, collector, snapshot); !status.ok()) return status;
    }
  }
  const absl::StatusOr<v1::Changes> cluster =
      fetch_cluster && collector.NeedsBase() ? fetch_cluster() : v1::Changes();
  if (!cluster.ok()) return cluster.status();
  std::vector<const v1::Changes*> base = {&*cluster};
  for (const v1::Changes& part : snapshot.snapshot().items()) base.push_back(&part);
  Manifests manifests = std::move(collector).Finish(base);
  if (!fetch_cluster && LacksStorage(base, manifests.objects)) {
    manifests.notes.push_back(
        "some pods use PersistentVolumeClaims, but the input has no claims or no volumes; to save "
        "all that Berth reads, run: " +
        DumpCommand());
  }
  std::move(snapshot).MoveTo(manifests);
  return manifests;
}

}  // namespace berth
