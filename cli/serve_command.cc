#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/loaded_engine.h"
#include "cli/logging.h"
#include "cli/text.h"
#include "cli/tls_flags.h"
#include "core/engine.h"
#include "glog/logging.h"
#include "server/server.h"

namespace berth {
namespace {

absl::StatusOr<std::unique_ptr<Engine>> LoadAndLog(const CommonFlags& common,
                                                   const std::vector<std::string>& files) {
  absl::StatusOr<LoadedEngine> loaded = LoadEngine(common, files);
  if (!loaded.ok()) return loaded.status();
  for (const std::string& note : loaded->notes) LOG(WARNING) << Printable(note);
  for (const v1::Problem& problem : loaded->problems) LOG(WARNING) << Printable(problem.message());
  LOG(INFO) << "loaded " << Counted(loaded->nodes, "node") << " and "
            << Counted(loaded->pods, "pod");
  return std::move(loaded->engine);
}

class ServeCommand final : public Command {
 public:
  Help Describe() const override {
    return {"serve",
            "Run the scheduling engine as a gRPC server, until SIGINT or SIGTERM",
            {"berth serve -f examples/",
             "berth serve --listen unix:/run/berth.sock --config berth.yaml"}};
  }

  void Declare(Flags& flags) override {
    flags.Add("--listen", "ADDRESS", &options_.listen_address,
              "IP:PORT or unix:PATH. Beyond loopback it needs TLS. The default is 127.0.0.1:50051");
    flags.Add("--inspector-listen", "ADDRESS", &options_.inspector_address,
              "Also serve the read-only Inspector service, and nothing else, on this address");
    flags.Add("--metrics-listen", "ADDRESS", &options_.metrics_address,
              "Serve Prometheus metrics on IP:PORT, or with :PORT on every interface");
    const Flag with_tls = tls_.Declare(flags, "a caller's");
    flags
        .Add("--writer", "NAME", &writers_,
             "A certificate name that may schedule. Other callers may only read. May be repeated")
        .Needs(with_tls);
    DeclareFiles(flags, files_);
  }

  absl::Status Run(const CommonFlags& common) override {
    StartLogging(common.json);
    absl::StatusOr<std::unique_ptr<Engine>> engine =
        files_.empty() ? CreateEngine(common) : LoadAndLog(common, files_);
    if (!engine.ok()) return engine.status();
    if (tls_.certificate) options_.access = {*tls_.certificate, tls_.key, tls_.authority, writers_};
    return ServeUntilSignalled(*std::move(engine), options_);
  }

 private:
  Server::Options options_;
  TlsFlags tls_;
  std::vector<std::string> writers_;
  std::vector<std::string> files_;
};

}  // namespace

std::unique_ptr<Command> MakeServeCommand() { return std::make_unique<ServeCommand>(); }

}  // namespace berth
