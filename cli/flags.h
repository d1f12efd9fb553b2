#ifndef BERTH_CLI_FLAGS_H_
#define BERTH_CLI_FLAGS_H_

#include <initializer_list>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own.
class App;
class Option;
}  // namespace CLI

namespace berth {

// One declared flag or positional argument.
class Flag {
 public:
  explicit Flag(CLI::Option& option) : option_(&option) {}

  Flag Required() const;
  Flag Needs(Flag other) const;
  Flag Excludes(Flag other) const;
  Flag OneOf(const std::vector<std::string>& values) const;
  Flag AtLeast(int least) const;
  Flag SplitAtCommas() const;

 private:
  friend class Flags;

  CLI::Option* option_;
};

// Where a command declares its flags. It keeps CLI11, which is slow to compile, out of their files.
class Flags {
 public:
  // What receives the value. It must outlive the parse, and keeps its own value if none is given.
  using Target =
      std::variant<int*, double*, std::string*, std::optional<int>*, std::optional<double>*,
                   std::optional<std::string>*, std::vector<std::string>*>;

  explicit Flags(CLI::App& command) : command_(command) {}

  // `names` is such as "-f,--filename", or a bare word for a positional argument.
  Flag Add(const std::string& names, const std::string& value_name, Target target,
           const std::string& help);
  Flag AddSwitch(const std::string& names, bool& target, const std::string& help);
  // Refuses a command line that has none of them.
  void RequireAny(std::initializer_list<Flag> flags);

  // Call once all are declared, and keep this object until the parse is over.
  void Finish();

 private:
  CLI::App& command_;
  std::vector<std::vector<CLI::Option*>> required_sets_;
};

}  // namespace berth

#endif  // BERTH_CLI_FLAGS_H_
