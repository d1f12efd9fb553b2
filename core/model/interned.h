#ifndef BERTH_CORE_MODEL_INTERNED_H_
#define BERTH_CORE_MODEL_INTERNED_H_

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "core/model/copy_on_write.h"

namespace berth {

template <typename T>
class Interner;

// A shared, immutable value that compares and hashes as cheaply as a pointer. Only handles from the
// same interner compare. A handle may outlive its interner.
template <typename T>
class Interned {
 public:
  // Points at nothing.
  Interned() = default;

  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }
  const T* get() const { return value_.get(); }

  bool operator==(const Interned&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Interned& handle) {
    return H::combine(std::move(state), handle.value_.get());
  }

 private:
  friend class Interner<T>;

  explicit Interned(std::shared_ptr<const T> value) : value_(std::move(value)) {}

  std::shared_ptr<const T> value_;
};

// Keeps one copy of each value. It forgets values that nobody holds, so its size follows the live
// objects and not all that users ever sent. A copy gives the same handles for the values so far.
template <typename T>
class Interner {
 public:
  Interned<T> Intern(T value) {
    if (auto found = values_->find(value); found != values_->end()) return Interned<T>(**found);
    Values& values = values_.Edit();
    if (values.size() >= sweep_at_) {
      absl::erase_if(values, [](const Entry& entry) { return entry->use_count() == 1; });
      sweep_at_ = std::max(kFirstSweep, 2 * values.size());
    }
    const auto entry = std::make_shared<const Pointer>(std::make_shared<const T>(std::move(value)));
    values.insert(entry);
    return Interned<T>(*entry);
  }

  size_t size() const { return values_->size(); }

 private:
  using Pointer = std::shared_ptr<const T>;
  // Copies of the interner share the entry, so that only handles count as users of the value.
  using Entry = std::shared_ptr<const Pointer>;

  static constexpr size_t kFirstSweep = 256;

  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no caller keeps the result.
  static const T& ValueOf(const T& value) { return value; }
  static const T& ValueOf(const Entry& entry) { return **entry; }

  struct Hash {
    using is_transparent = void;
    size_t operator()(const auto& key) const { return absl::HashOf(ValueOf(key)); }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const auto& a, const auto& b) const { return ValueOf(a) == ValueOf(b); }
  };

  using Values = absl::flat_hash_set<Entry, Hash, Equal>;

  CopyOnWrite<Values> values_;
  size_t sweep_at_ = kFirstSweep;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_INTERNED_H_
