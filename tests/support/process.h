#ifndef BERTH_TESTS_SUPPORT_PROCESS_H_
#define BERTH_TESTS_SUPPORT_PROCESS_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth::test {

// A child process whose standard output and error are read as one text. The destructor kills it if
// it still runs. No two calls may overlap.
class Process {
 public:
  explicit Process(std::vector<std::string> arguments);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Waits for a line with `marker` and returns the rest of it, or nothing if the output ends first.
  std::optional<std::string> ReadPast(std::string_view marker);

  void Signal(int signal) const;

  // Reads all output. Returns the exit code, or minus the signal that ended the process.
  int Wait();

  // What has been read so far.
  const std::string& output() const { return output_; }

 private:
  bool ReadMore();

  pid_t id_ = 0;
  int output_descriptor_ = -1;
  std::string output_;
  std::optional<int> exit_code_;
};

}  // namespace berth::test

#endif  // BERTH_TESTS_SUPPORT_PROCESS_H_
