#include "server/pem_files.h"

#include <cerrno>
#include <fstream>
#include <sstream>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

absl::Status ReadPem(const std::string& path, std::string_view label, std::string& text) {
  const std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, "cannot read " + path);
  text = (std::ostringstream() << file.rdbuf()).str();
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
