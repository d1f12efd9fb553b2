#include "server/cel_helper.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"

namespace berth {
namespace {

constexpr std::string_view kProgram = "berth-cel";

// The one beside this program, or else a name to look for on the PATH.
std::string FindProgram() {
  std::error_code error;
  const std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename(kProgram);
  return std::filesystem::exists(beside, error) ? beside.string() : std::string(kProgram);
}

bool Send(const v1::SelectorBatch& batch, int socket) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    if (!google::protobuf::util::SerializeDelimitedToZeroCopyStream(batch, &stream)) return false;
  }
  for (std::string_view rest = bytes; !rest.empty();) {
    // Unlike `write`, this raises no signal if the program has died.
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    rest.remove_prefix(sent);
  }
  return true;
}

}  // namespace

CelHelper::~CelHelper() { EndProgram(); }

void CelHelper::Cancel() {
  const absl::MutexLock lock(mutex_);
  is_cancelled_ = true;
  if (id_ != 0) shutdown(socket_, SHUT_RDWR);
}

absl::StatusOr<int> CelHelper::Connect() {
  const absl::MutexLock lock(mutex_);
  if (is_cancelled_) return absl::CancelledError("berth is stopping");
  if (id_ != 0) return socket_;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return absl::ErrnoToStatus(errno, "connecting to berth-cel");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  std::string program = FindProgram();
  const std::array<char*, 2> argv = {program.data(), nullptr};
  const int error = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error == 0) return socket_ = ends[0];
  close(ends[0]);
  id_ = 0;
  return absl::FailedPreconditionError(absl::StrCat(
      "DRA selectors need the program berth-cel: ", std::generic_category().message(error),
      "; put it beside berth, or on the PATH"));
}

void CelHelper::EndProgram() {
  const absl::MutexLock lock(mutex_);
  if (id_ == 0) return;
  close(socket_);
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
  id_ = 0;
}

absl::StatusOr<v1::SelectorResults> CelHelper::Evaluate(const v1::SelectorBatch& batch) {
  const absl::MutexLock turn(turn_);
  // A program that died while it was idle is noticed only now, so a new one gets a second try.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const absl::StatusOr<int> socket = Connect();
    if (!socket.ok()) return socket.status();
    google::protobuf::io::FileInputStream answer(*socket);
    v1::SelectorResults results;
    if (Send(batch, *socket) &&
        google::protobuf::util::ParseDelimitedFromZeroCopyStream(&results, &answer, nullptr))
      return results;
    EndProgram();
  }
  return absl::InternalError("berth-cel ended without an answer; see its own messages");
}

}  // namespace berth
