#include "server/socket_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/memory/memory.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"

namespace berth {
namespace {

absl::Status InUse(const std::string& path) {
  return absl::AlreadyExistsError(
      absl::StrCat("another server listens on ", path, "; stop it, or choose another path"));
}

absl::Status SystemError(const std::string& path) {
  const int error = errno;
  return absl::ErrnoToStatus(
      error, absl::StrCat("cannot listen on ", path, "; choose a path in a folder of your own"));
}

absl::Status CheckUnused(const std::string& path) {
  struct stat file{};
  if (lstat(path.c_str(), &file) != 0) {
    return errno == ENOENT ? absl::OkStatus() : SystemError(path);
  }
  if (!S_ISSOCK(file.st_mode)) {
    return absl::AlreadyExistsError(
        absl::StrCat(path, " exists and is not a socket; move it, or choose another path"));
  }

  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (probe < 0) return SystemError(path);
  const absl::Cleanup close_probe = [probe] { close(probe); };
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0 ||
      errno == EAGAIN) {
    return InUse(path);
  }
  return errno == ECONNREFUSED || errno == ENOENT ? absl::OkStatus() : SystemError(path);
}

}  // namespace

absl::StatusOr<std::unique_ptr<SocketLock>> SocketLock::Acquire(const std::string& path) {
  if (absl::Status unused = CheckUnused(path); !unused.ok()) return unused;

  // The lock decides between two servers that both found the path unused. Its file is never
  // removed, or they could each lock a different one.
  const std::string lock_path = path + ".lock";
  const int descriptor =
      open(lock_path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return SystemError(path);
  auto socket_lock = absl::WrapUnique(new SocketLock(descriptor));
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? InUse(path) : SystemError(path);
  }
  return socket_lock;
}

SocketLock::~SocketLock() { close(lock_descriptor_); }

void WithPrivateUmask(absl::FunctionRef<void()> create) {
  // The mask belongs to the whole process.
  static constinit absl::Mutex mutex(absl::kConstInit);
  const absl::MutexLock lock(mutex);
  const mode_t previous = umask(S_IRWXG | S_IRWXO);
  create();
  umask(previous);
}

}  // namespace berth
