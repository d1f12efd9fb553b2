#include "server/access.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"
#include "base/pem_files.h"
#include "grpc/credentials.h"
#include "grpcpp/security/auth_context.h"
#include "grpcpp/security/server_credentials.h"

namespace berth {
namespace {

// Follows the files, and keeps the last good ones while they are half written. gRPC's own
// FileWatcherCertificateProvider ends the process when it meets an empty key.
class Rotation {
 public:
  explicit Rotation(Access access) : access_(std::move(access)) {}

  grpc_server_credentials* NewCredentials() {
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY, &Fetch, this));
  }

 private:
  // gRPC calls this at the start, and before each handshake.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* rotation, grpc_ssl_server_certificate_config** config) {
    Rotation& self = *static_cast<Rotation*>(rotation);
    const absl::MutexLock lock(self.mutex_);
    absl::StatusOr<Pems> read =
        ReadPems(self.access_.certificate, self.access_.key, self.access_.authority);
    if (!read.ok() || *read == self.offered_) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    self.offered_ = *std::move(read);
    const grpc_ssl_pem_key_cert_pair pair{self.offered_.key.c_str(),
                                          self.offered_.certificate.c_str()};
    *config = grpc_ssl_server_certificate_config_create(self.offered_.authority.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Access access_;
  absl::Mutex mutex_;
  Pems offered_;
};

class RotatingCredentials final : public grpc::ServerCredentials {
 public:
  explicit RotatingCredentials(std::unique_ptr<Rotation> rotation)
      : ServerCredentials(rotation->NewCredentials()), rotation_(std::move(rotation)) {}

 private:
  std::unique_ptr<Rotation> rotation_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Access::Credentials() const {
  if (absl::Status status = ReadPems(certificate, key, authority).status(); !status.ok())
    return status;
  return std::make_shared<RotatingCredentials>(std::make_unique<Rotation>(*this));
}

absl::Status Access::CheckWriter(const grpc::AuthContext& caller) const {
  std::vector<std::string_view> names;
  for (const grpc::string_ref& name : caller.GetPeerIdentity()) {
    if (std::ranges::count(writers, names.emplace_back(name.data(), name.size())) > 0) {
      return absl::OkStatus();
    }
  }
  return absl::PermissionDeniedError(absl::StrCat(
      "the certificate of \"", absl::CHexEscape(absl::StrJoin(names, ", ")),
      "\" may only call Inspector; to let it schedule, give the server its name as --writer"));
}

}  // namespace berth
