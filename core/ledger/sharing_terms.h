#ifndef BERTH_CORE_LEDGER_SHARING_TERMS_H_
#define BERTH_CORE_LEDGER_SHARING_TERMS_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/model/copy_on_write.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/model/selector.h"

namespace berth {

// The keys and values that the sharing rules of the ledger's pods name.
class SharingTerms {
 public:
  bool empty() const { return by_key_->empty(); }

  // A pod's keys that some rule names, each with its value if a rule distinguishes that value.
  using View = std::vector<std::pair<std::string, std::optional<std::string>>>;

  // Two pods with equal views look the same to every rule that was counted when both were made. The
  // cost grows with the pod's labels and annotations, not with the number of rules.
  View ViewOf(const PodMeta& meta) const;

  // `sign` is 1 for a rule that is added, and -1 for one that is removed.
  void Count(const SharingRule& rule, int sign);

 private:
  // How many requirements on one key there are.
  struct Uses {
    int all = 0;
    int numeric = 0;
    absl::flat_hash_map<std::string, int> by_value;
  };

  void Count(const Requirement& requirement, int sign);

  CopyOnWrite<absl::flat_hash_map<std::string, Uses>> by_key_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_SHARING_TERMS_H_
