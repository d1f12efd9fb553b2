#include "client/cli/loaded_engine.h"

#include <utility>

#include "absl/time/clock.h"
#include "client/cli/configuration.h"
#include "client/files/manifests.h"

namespace berth {

Flag DeclareFiles(Flags& flags, std::vector<std::string>& files) {
  return flags.Add(
      "-f,--filename", "FILE", &files,
      "Manifests or a snapshot: a YAML or JSON file, a folder, or - for standard input. "
      "May be repeated");
}

absl::StatusOr<LoadedEngine> LoadEngine(const CommonFlags& common,
                                        const std::vector<std::string>& files) {
  absl::StatusOr<std::unique_ptr<Engine>> engine = CreateEngine(common);
  if (!engine.ok()) return engine.status();
  absl::StatusOr<Manifests> manifests = ReadManifests(files);
  if (!manifests.ok()) return manifests.status();
  LoadedEngine loaded{.engine = *std::move(engine),
                      .nodes = manifests->objects.nodes_size(),
                      .pods = manifests->objects.pods_size(),
                      .notes = std::move(manifests->notes)};
  loaded.problems = loaded.engine->Load(manifests->objects, absl::Now());
  return loaded;
}

}  // namespace berth
