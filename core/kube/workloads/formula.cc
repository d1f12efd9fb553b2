#include "core/kube/workloads/formula.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace berth {
namespace {

using Path = Document::Path;

constexpr int kMaxDepth = 32;
constexpr int64_t kMaxCount = std::numeric_limits<int32_t>::max();

struct Value {
  std::string text;
  // Where it was read. Empty if it was computed.
  Path field;
};
// A path with a `*` may have several.
using Values = std::vector<Value>;

Values Truth(bool holds) { return {{holds ? "true" : "false"}}; }

bool IsTrue(const Values& values) {
  return std::ranges::any_of(values, [](const Value& value) {
    bool holds = true;
    return !absl::SimpleAtob(value.text, &holds) || holds;
  });
}

int32_t ToCount(const Value& value, Faults& faults) {
  int32_t count = 0;
  if (absl::SimpleAtoi(value.text, &count) && count >= 0) return count;
  faults.Add(absl::StrJoin(value.field, "."),
             Quoted(value.text) + " is not a count; write a whole number of 0 or more");
  return 0;
}

// Evaluates as it parses.
class Evaluator {
 public:
  Evaluator(const Formulas& scope, std::string_view text)
      : scope_(scope), text_(text), rest_(text) {}

  Values WholeFormula() {
    if (rest_.empty()) return {};
    Values values = Formula(0);
    ExpectEnd();
    return values;
  }

  std::vector<Path> WholePath() {
    std::vector<Path> fields = Fields();
    ExpectEnd();
    return fields;
  }

 private:
  void Reject(std::string_view remedy) {
    scope_.faults.Add("", absl::StrCat(Quoted(text_), " is malformed; ", remedy));
    rest_ = "";
  }

  bool Take(std::string_view mark) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, mark);
  }

  std::string TakeUntil(std::string_view marks) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(marks));
    rest_.remove_prefix(taken.size());
    return std::string(taken);
  }

  void Expect(std::string_view mark) {
    if (!Take(mark)) Reject(absl::StrCat("add the missing ", mark));
  }

  void ExpectEnd() {
    if (Take("") && !rest_.empty()) Reject("remove " + Quoted(rest_));
  }

  std::string Word() {
    std::string word = TakeUntil(".[](),' \n");
    if (word.empty()) Reject("write a path, a number, a 'text' or a function");
    return word;
  }

  std::vector<Path> Children(const std::vector<Path>& parents, const std::string& key) const {
    std::vector<Path> children;
    for (const Path& parent : parents) {
      for (std::string& name : key == "*" ? scope_.document.Keys(parent) : Path{key}) {
        Path child = parent;
        child.push_back(std::move(name));
        if (scope_.document.Text(child)) children.push_back(std::move(child));
      }
    }
    return children;
  }

  std::vector<Path> Fields() {
    const Path start = Take(".") ? scope_.here : Path();
    std::vector<Path> fields = Children({start}, Word());
    while (true) {
      if (Take(".")) {
        fields = Children(fields, Word());
      } else if (Take("[")) {
        fields = Children(fields, TakeUntil("]"));
        Expect("]");
      } else {
        return fields;
      }
    }
  }

  Values Formula(int depth) {
    if (depth > kMaxDepth) Reject("nest fewer functions");
    if (Take("'")) {
      Values text = {{TakeUntil("'")}};
      Expect("'");
      return text;
    }
    if (!rest_.empty() && absl::ascii_isdigit(rest_.front())) return {{Word()}};
    const std::string_view start = rest_;
    const std::string name = TakeUntil(".[](),' \n");
    if (Take("(")) return Call(name, Arguments(depth + 1));
    rest_ = start;
    Values values;
    for (const Path& field : Fields())
      values.insert(values.end(), {scope_.document.Text(field).value_or(""), field});
    return values;
  }

  std::vector<Values> Arguments(int depth) {
    std::vector<Values> arguments;
    if (Take(")")) return arguments;
    do {
      arguments.push_back(Formula(depth));
    } while (Take(","));
    Expect(")");
    return arguments;
  }

  Values Call(std::string_view name, std::vector<Values> arguments) {
    const size_t count = arguments.size();
    if (name == "key" && count == 0) return {{scope_.here.empty() ? "" : scope_.here.back()}};
    if (name == "first") {
      const auto found = std::ranges::find(arguments, false, &Values::empty);
      return found == arguments.end() ? Values() : *found;
    }
    if (name == "if" && (count == 2 || count == 3)) {
      arguments.resize(3);
      return arguments[IsTrue(arguments[0]) ? 1 : 2];
    }
    if (name == "lower" && count == 1) {
      for (Value& value : arguments[0]) absl::AsciiStrToLower(&value.text);
      return arguments[0];
    }
    if (name == "min" || name == "max") return Extreme(name == "min", arguments);
    if ((name == "minus" || name == "times") && count == 2)
      return Arithmetic(name == "minus", arguments[0], arguments[1]);
    return Truth(Test(name, arguments));
  }

  bool Test(std::string_view name, const std::vector<Values>& arguments) {
    if (name == "any") return std::ranges::any_of(arguments, IsTrue);
    if (name == "not" && arguments.size() == 1) return !IsTrue(arguments[0]);
    if (name == "is" && arguments.size() >= 2) return IsAmong(arguments[0], arguments, 1);
    if (name == "condition") return IsAmong(TrueConditions(), arguments, 0);
    Reject(absl::StrCat("no function ", Quoted(name), " takes ", arguments.size(), " arguments"));
    return false;
  }

  static bool IsAmong(const Values& values, const std::vector<Values>& arguments, size_t from) {
    return std::any_of(arguments.begin() + from, arguments.end(), [&](const Values& others) {
      return std::ranges::find_first_of(values, others, {}, &Value::text, &Value::text) !=
             values.end();
    });
  }

  Values TrueConditions() const {
    Values types;
    for (const std::string& key : scope_.document.Keys({"status", "conditions"})) {
      if (scope_.document.Text({"status", "conditions", key, "status"}) == "True")
        types.push_back({scope_.document.Text({"status", "conditions", key, "type"}).value_or("")});
    }
    return types;
  }

  Values Extreme(bool is_least, const std::vector<Values>& arguments) const {
    std::optional<int32_t> best;
    for (const Values& values : arguments) {
      for (const Value& value : values) {
        const int32_t count = ToCount(value, scope_.faults);
        if (!best || is_least == (count < *best)) best = count;
      }
    }
    return best ? Values{{absl::StrCat(*best)}} : Values();
  }

  Values Arithmetic(bool subtracts, const Values& left, const Values& right) const {
    if (left.empty() || right.empty()) return {};
    const int64_t a = ToCount(left[0], scope_.faults);
    const int64_t b = ToCount(right[0], scope_.faults);
    return {{absl::StrCat(std::clamp<int64_t>(subtracts ? a - b : a * b, 0, kMaxCount))}};
  }

  const Formulas& scope_;
  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

std::vector<Path> Formulas::Find(std::string_view path) const {
  return path.empty() ? std::vector<Path>() : Evaluator(*this, path).WholePath();
}

std::optional<std::string> Formulas::Text(std::string_view formula) const {
  const Values values = Evaluator(*this, formula).WholeFormula();
  return values.empty() ? std::nullopt : std::optional(values[0].text);
}

std::optional<int32_t> Formulas::Count(std::string_view formula) const {
  const Values values = Evaluator(*this, formula).WholeFormula();
  return values.empty() ? std::nullopt : std::optional(ToCount(values[0], faults));
}

bool Formulas::Holds(std::string_view formula) const {
  return IsTrue(Evaluator(*this, formula).WholeFormula());
}

}  // namespace berth
