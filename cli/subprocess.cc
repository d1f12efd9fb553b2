#include "cli/subprocess.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

namespace berth {
namespace {

constexpr int kSignalled = 128;

// Unlike posix_spawn, fork lets the child ask to be killed when its parent dies, even by SIGKILL.
pid_t Spawn(std::vector<std::string>& arguments, int output) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0) execvp(argv[0], argv.data());
  _exit(Subprocess::kNotStarted);
}

}  // namespace

Subprocess::Subprocess(std::vector<std::string> arguments)
    : parent_(&Subprocess::Run, this, std::move(arguments)) {}

Subprocess::~Subprocess() {
  const auto was_tried = [this] {
    mutex_.AssertHeld();
    return id_ || exit_code_;
  };
  const absl::MutexLock lock(mutex_, absl::Condition(&was_tried));
  if (!id_) return;
  kill(*id_, SIGKILL);
  // If it was a wrapper script, its child may still hold the other end.
  shutdown(output_, SHUT_RDWR);
}

std::string Subprocess::AwaitFirstLine(absl::Duration timeout) {
  const auto is_whole = [this] {
    mutex_.AssertHeld();
    return exit_code_ || first_line_.find('\n') != std::string::npos;
  };
  const absl::MutexLock lock(mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&is_whole), timeout);
  return first_line_.substr(0, first_line_.find('\n'));
}

std::optional<int> Subprocess::AwaitExit(absl::Duration timeout) {
  const auto has_exited = [this] {
    mutex_.AssertHeld();
    return exit_code_.has_value();
  };
  const absl::MutexLock lock(mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&has_exited), timeout);
  return exit_code_;
}

void Subprocess::Run(std::vector<std::string> arguments) {
  std::array<int, 2> ends = {-1, -1};
  const bool has_ends = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  const pid_t id = has_ends ? Spawn(arguments, ends[1]) : -1;
  close(ends[1]);
  int status = W_EXITCODE(kNotStarted, 0);
  if (id > 0) {
    {
      const absl::MutexLock lock(mutex_);
      id_ = id;
      output_ = ends[0];
    }
    Drain(ends[0]);
    // Leaves it unreaped, so that its id is not reused while the destructor may still signal it.
    siginfo_t ignored{};
    TEMP_FAILURE_RETRY(waitid(P_PID, id, &ignored, WEXITED | WNOWAIT));
  }
  const absl::MutexLock lock(mutex_);
  close(ends[0]);
  if (id > 0) waitpid(id, &status, 0);
  id_.reset();
  exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : kSignalled + WTERMSIG(status);
}

// Reads on after the first line, or a full buffer would stop the program.
void Subprocess::Drain(int output) {
  std::array<char, 4096> buffer{};
  while (true) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(output, buffer.data(), buffer.size()));
    if (size <= 0) return;
    const absl::MutexLock lock(mutex_);
    if (first_line_.find('\n') == std::string::npos) first_line_.append(buffer.data(), size);
  }
}

}  // namespace berth
