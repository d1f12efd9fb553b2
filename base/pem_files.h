#ifndef BERTH_BASE_PEM_FILES_H_
#define BERTH_BASE_PEM_FILES_H_

#include <string>

#include "absl/status/statusor.h"

namespace berth {

// What one end of mutual TLS needs, as PEM text.
struct Pems {
  bool operator==(const Pems&) const = default;

  std::string certificate;
  std::string key;
  std::string authority;
};

// Takes the paths of the files. Fails if one holds nothing of its kind, or is over 1 MiB.
absl::StatusOr<Pems> ReadPems(const std::string& certificate, const std::string& key,
                              const std::string& authority);

}  // namespace berth

#endif  // BERTH_BASE_PEM_FILES_H_
