#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "client/cli/commands.h"
#include "client/cli/configuration.h"
#include "client/cli/logging.h"
#include "client/cli/text.h"
#include "client/files/manifests.h"
#include "core/engine.h"
#include "glog/logging.h"
#include "server/server.h"

namespace berth {
namespace {

absl::Status LoadSnapshot(const std::vector<std::string>& files, Engine& engine) {
  const absl::StatusOr<Manifests> manifests = ReadManifests(files);
  if (!manifests.ok()) return manifests.status();
  for (const std::string& note : manifests->notes) LOG(WARNING) << Printable(note);
  for (const v1::Problem& problem : engine.Load(manifests->objects, absl::Now())) {
    LOG(WARNING) << Printable(problem.message());
  }
  LOG(INFO) << "loaded " << Counted(manifests->objects.nodes_size(), "node") << " and "
            << Counted(manifests->objects.pods_size(), "pod");
  return absl::OkStatus();
}

}  // namespace

absl::Status RunServe(const CommonFlags& common, const ServeFlags& flags) {
  StartLogging(common.json);
  absl::StatusOr<std::unique_ptr<Engine>> engine = CreateEngine(common);
  if (!engine.ok()) return engine.status();
  if (!flags.files.empty()) {
    if (absl::Status status = LoadSnapshot(flags.files, **engine); !status.ok()) return status;
  }
  Server::Options options;
  if (flags.listen_address) options.listen_address = *flags.listen_address;
  return ServeUntilSignalled(*std::move(engine), options);
}

}  // namespace berth
