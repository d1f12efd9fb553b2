#include "manifest/input_file.h"

#include <sys/stat.h>

#include <array>
#include <cerrno>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "utf8_validity.h"

namespace berth {
namespace {

constexpr size_t kMaxFileBytes = size_t{1} << 30;

}  // namespace

void InputFile::Closer::operator()(std::FILE* stream) const {
  if (stream != stdin) std::fclose(stream);
}

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  if (path == "-") return InputFile("<stdin>", stdin);
  // The name ends up in protobuf strings, which must be UTF-8.
  std::string name = utf8_range::IsStructurallyValid(path) ? path : absl::CHexEscape(path);
  std::FILE* stream = std::fopen(path.c_str(), "rb");
  if (stream == nullptr) return absl::ErrnoToStatus(errno, "cannot open " + name);

  InputFile file(std::move(name), stream);
  struct stat details = {};
  if (fstat(fileno(stream), &details) != 0) return absl::ErrnoToStatus(errno, file.name());
  if (absl::Status size = file.CheckSize(details.st_size); !size.ok()) return size;
  return file;
}

absl::StatusOr<size_t> InputFile::Read(std::span<char> buffer) {
  const size_t count = std::fread(buffer.data(), 1, buffer.size(), stream_.get());
  if (std::ferror(stream_.get()) != 0) return absl::ErrnoToStatus(errno, "cannot read " + name_);
  bytes_read_ += count;
  // A pipe has no size to check in advance.
  if (absl::Status size = CheckSize(bytes_read_); !size.ok()) return size;
  return count;
}

absl::StatusOr<std::string> InputFile::ReadAll() {
  std::string text;
  std::array<char, 1 << 16> buffer;
  while (true) {
    const absl::StatusOr<size_t> count = Read(buffer);
    if (!count.ok()) return count.status();
    if (*count == 0) return text;
    text.append(buffer.data(), *count);
  }
}

absl::Status InputFile::CheckSize(size_t bytes) const {
  if (bytes <= kMaxFileBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat(name_, " is over the limit of 1 GiB for one file; split it"));
}

std::string AtLine(std::string_view file, int line, std::string_view message) {
  return absl::StrCat(file, ":", line, ": ", message);
}

absl::Status ErrorAtLine(std::string_view file, int line, std::string_view message) {
  return absl::InvalidArgumentError(AtLine(file, line, message));
}

}  // namespace berth
