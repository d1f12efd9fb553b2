#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "absl/log/absl_check.h"

namespace berth::test {

Process::Process(std::vector<std::string> arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  std::array<int, 2> ends{};
  ABSL_PCHECK(pipe2(ends.data(), O_CLOEXEC) == 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  ABSL_CHECK_EQ(posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ), 0) << argv[0];
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  output_descriptor_ = ends[0];
}

Process::~Process() {
  Signal(SIGKILL);
  Wait();
  close(output_descriptor_);
}

std::optional<std::string> Process::ReadPast(std::string_view marker) {
  do {
    const size_t found = output_.find(marker);
    const size_t line_end = output_.find('\n', found);
    if (line_end != std::string::npos) {
      const size_t start = found + marker.size();
      return output_.substr(start, line_end - start);
    }
  } while (ReadMore());
  return std::nullopt;
}

void Process::Signal(int signal) const {
  // Once reaped, the id may be another process's.
  if (!exit_code_.has_value()) kill(id_, signal);
}

int Process::Wait() {
  if (!exit_code_.has_value()) {
    while (ReadMore()) {
    }
    int status = 0;
    ABSL_PCHECK(waitpid(id_, &status, 0) == id_);
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }
  return *exit_code_;
}

bool Process::ReadMore() {
  std::array<char, 4096> buffer{};
  const ssize_t size = TEMP_FAILURE_RETRY(read(output_descriptor_, buffer.data(), buffer.size()));
  if (size > 0) output_.append(buffer.data(), size);
  return size > 0;
}

}  // namespace berth::test
