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

// Reloads the certificate files, and keeps the last good ones while they are half written. gRPC's
// own FileWatcherCertificateProvider aborts the process when it reads an empty key.
class CertificateReloader {
 public:
  explicit CertificateReloader(Access access) : access_(std::move(access)) {}

  grpc_server_credentials* NewCredentials() {
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY, &Fetch, this));
  }

 private:
  // gRPC calls this at the start, and before each handshake.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* reloader, grpc_ssl_server_certificate_config** config) {
    CertificateReloader& self = *static_cast<CertificateReloader*>(reloader);
    const absl::MutexLock lock(self.mutex_);
    absl::StatusOr<Pems> read =
        ReadPems(self.access_.certificate, self.access_.key, self.access_.authority);
    if (!read.ok() || *read == self.current_) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    self.current_ = *std::move(read);
    const grpc_ssl_pem_key_cert_pair pair{self.current_.key.c_str(),
                                          self.current_.certificate.c_str()};
    *config = grpc_ssl_server_certificate_config_create(self.current_.authority.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Access access_;
  absl::Mutex mutex_;
  Pems current_;
};

class ReloadingCredentials final : public grpc::ServerCredentials {
 public:
  explicit ReloadingCredentials(std::unique_ptr<CertificateReloader> reloader)
      : ServerCredentials(reloader->NewCredentials()), reloader_(std::move(reloader)) {}

 private:
  std::unique_ptr<CertificateReloader> reloader_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Access::Credentials() const {
  if (absl::Status status = ReadPems(certificate, key, authority).status(); !status.ok())
    return status;
  return std::make_shared<ReloadingCredentials>(std::make_unique<CertificateReloader>(*this));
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
