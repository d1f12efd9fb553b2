#ifndef BERTH_CLI_SUBPROCESS_H_
#define BERTH_CLI_SUBPROCESS_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace berth {

// A child process, which is killed when this object is destroyed or this process dies. The program
// is found on the PATH. It shares our standard input and error, so that it can ask for a login and
// explain its own failures. Libraries such as reproc cannot kill a child when its parent dies.
class Subprocess {
 public:
  // The exit code of a program that could not be started, as in a shell.
  static constexpr int kNotStarted = 127;

  explicit Subprocess(std::vector<std::string> arguments);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  // The first line of its standard output, or what there is of it at its end or the timeout.
  std::string AwaitFirstLine(absl::Duration timeout);

  // The exit code, or nothing if it still runs after the timeout.
  std::optional<int> AwaitExit(absl::Duration timeout);

 private:
  void Run(std::vector<std::string> arguments);
  void Drain(int output);

  absl::Mutex mutex_;
  // The process id and our end of its output. Both are valid only until the child is reaped.
  std::optional<pid_t> id_ ABSL_GUARDED_BY(mutex_);
  int output_ ABSL_GUARDED_BY(mutex_) = -1;
  std::optional<int> exit_code_ ABSL_GUARDED_BY(mutex_);
  std::string first_line_ ABSL_GUARDED_BY(mutex_);
  // The kernel kills the program when the thread that started it ends, so it gets one of its own.
  std::jthread parent_;
};

}  // namespace berth

#endif  // BERTH_CLI_SUBPROCESS_H_
