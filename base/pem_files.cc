#include "base/pem_files.h"

#include <cerrno>
#include <cstddef>
#include <fstream>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

// The most that a Kubernetes Secret holds.
constexpr size_t kMaxBytes = 1 << 20;

absl::Status ReadPem(const std::string& path, std::string_view label, std::string& text) {
  text.resize(kMaxBytes + 1);
  std::ifstream file(path);
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) return absl::ErrnoToStatus(errno, "cannot read " + path);
  text.resize(file.gcount());
  text.shrink_to_fit();
  if (text.size() > kMaxBytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, " is over the limit of 1 MiB; give a file with only the ", label, " in PEM"));
  }
  if (absl::StrContains(text, absl::StrCat(label, "-----"))) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(path, " holds no ", label, "; give one in PEM"));
}

}  // namespace

absl::StatusOr<Pems> ReadPems(const std::string& certificate, const std::string& key,
                              const std::string& authority) {
  Pems pems;
  absl::Status status = ReadPem(certificate, "CERTIFICATE", pems.certificate);
  status.Update(ReadPem(key, "PRIVATE KEY", pems.key));
  status.Update(ReadPem(authority, "CERTIFICATE", pems.authority));
  if (!status.ok()) return status;
  return pems;
}

}  // namespace berth
