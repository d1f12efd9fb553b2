#include "server/access.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "grpcpp/security/auth_context.h"
#include "grpcpp/security/server_credentials.h"

namespace berth {

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Access::Credentials() const {
  // gRPC would start all the same, and wait for the files.
  for (const std::string& path : {certificate, key, authority}) {
    if (access(path.c_str(), R_OK) != 0) return absl::ErrnoToStatus(errno, "cannot read " + path);
  }
  const auto files = std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
      key, certificate, authority, /*refresh_interval_sec=*/1);
  if (const absl::Status valid = files->ValidateCredentials(); !valid.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(
        certificate, ", ", key, " and ", authority,
        " must be a certificate, its key and the callers' authority, in PEM: ", valid.message()));
  }
  grpc::experimental::TlsServerCredentialsOptions options(files);
  options.watch_identity_key_cert_pairs();
  options.watch_root_certs();
  options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  return grpc::experimental::TlsServerCredentials(options);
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
