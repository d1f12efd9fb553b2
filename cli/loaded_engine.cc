#include "cli/loaded_engine.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/configuration.h"
#include "core/inspector.h"
#include "core/kube/timestamp.h"
#include "manifest/manifests.h"
#include "server/cel_helper.h"

namespace berth {
namespace {

void Apply(const v1::Changes& objects, absl::Time now, LoadedEngine& loaded) {
  loaded.nodes += objects.nodes_size();
  loaded.pods += objects.pods_size();
  for (v1::Problem& problem : loaded.engine->Apply(objects, now))
    loaded.problems.push_back(std::move(problem));
}

// Each file of settings on the command line replaces its part of the snapshot's own.
v1::Config SettingsFor(const v1::SnapshotHeader& header, const CommonFlags& common,
                       v1::Config given) {
  if (common.config_file) return MergeConfig(header.config(), std::move(given));
  v1::Config config = header.config();
  if (given.has_hami_device_config())
    *config.mutable_hami_device_config() = given.hami_device_config();
  return config;
}

void Replay(const v1::SnapshotFile& snapshot, LoadedEngine& loaded) {
  const v1::SnapshotHeader& header = snapshot.header();
  loaded.time = header.has_time() ? ToTime(header.time()) : absl::Now();
  loaded.engine->BeginSnapshot();
  for (const v1::Changes& part : snapshot.items()) Apply(part, loaded.time, loaded);
  loaded.engine->EndSnapshot();
}

}  // namespace

Flag DeclareFiles(Flags& flags, std::vector<std::string>& files) {
  return flags.Add(
      "-f,--filename", "FILE", &files,
      "Manifests or a snapshot: a YAML or JSON file, a folder, or - for standard input. "
      "May be repeated");
}

absl::StatusOr<LoadedEngine> LoadEngine(const CommonFlags& common,
                                        const std::vector<std::string>& files) {
  const absl::StatusOr<v1::Config> config = ReadConfig(common);
  if (!config.ok()) return config.status();
  absl::StatusOr<Manifests> manifests = ReadManifests(files, *config);
  if (!manifests.ok()) return manifests.status();
  const auto in_snapshot = [&](const absl::Status& status) {
    return absl::InvalidArgumentError(
        absl::StrCat(manifests->snapshot_name, ": ", status.message()));
  };
  // Manifests alone go on top of an empty one.
  const v1::SnapshotFile snapshot = std::move(manifests->snapshot).value_or(v1::SnapshotFile());
  absl::StatusOr<std::unique_ptr<Engine>> engine =
      Engine::Create(SettingsFor(snapshot.header(), common, *config));
  if (!engine.ok()) return in_snapshot(engine.status());
  LoadedEngine loaded{.engine = *std::move(engine), .notes = std::move(manifests->notes)};
  CelHelper cel;
  Replay(snapshot, loaded);
  // What lookahead has learnt is of pods whose selectors had been evaluated.
  absl::Status status = loaded.engine->EvaluateSelectors(cel.evaluator());
  if (!status.ok()) return status;
  status = loaded.engine->Resume(snapshot.header());
  if (!status.ok()) return in_snapshot(status);
  Apply(manifests->objects, loaded.time, loaded);
  status = loaded.engine->EvaluateSelectors(cel.evaluator());
  if (!status.ok()) return status;
  return loaded;
}

}  // namespace berth
