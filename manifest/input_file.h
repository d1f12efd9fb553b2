#ifndef BERTH_MANIFEST_INPUT_FILE_H_
#define BERTH_MANIFEST_INPUT_FILE_H_

#include <cstddef>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace berth {

// A file or standard input, of at most 1 GiB. Every error names it.
class InputFile {
 public:
  // The path "-" means standard input.
  static absl::StatusOr<InputFile> Open(const std::string& path);

  // Returns how many bytes it read, which is zero at the end.
  absl::StatusOr<size_t> Read(std::span<char> buffer);
  absl::StatusOr<std::string> ReadAll();

  const std::string& name() const { return name_; }

 private:
  struct Closer {
    void operator()(std::FILE* stream) const;
  };

  InputFile(std::string name, std::FILE* stream) : name_(std::move(name)), stream_(stream) {}

  absl::Status CheckSize(size_t bytes) const;

  std::string name_;
  std::unique_ptr<std::FILE, Closer> stream_;
  size_t bytes_read_ = 0;
};

// "file:line: message", the form that editors can jump to.
std::string AtLine(std::string_view file, int line, std::string_view message);
absl::Status ErrorAtLine(std::string_view file, int line, std::string_view message);

}  // namespace berth

#endif  // BERTH_MANIFEST_INPUT_FILE_H_
