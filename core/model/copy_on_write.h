#ifndef BERTH_CORE_MODEL_COPY_ON_WRITE_H_
#define BERTH_CORE_MODEL_COPY_ON_WRITE_H_

#include <atomic>
#include <cstdint>
#include <utility>

namespace berth {

// A value whose copies share one instance until one of them is edited. Different copies may be
// used on different threads.
//
// `Edit` may move the value, so a reference from before the call must not be used after it.
template <typename T>
class CopyOnWrite {
 public:
  CopyOnWrite() : box_(new Box()) {}
  explicit CopyOnWrite(T value) : box_(new Box{std::move(value)}) {}
  CopyOnWrite(const CopyOnWrite& other) noexcept : box_(other.box_) {
    box_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  CopyOnWrite(CopyOnWrite&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  CopyOnWrite& operator=(CopyOnWrite other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~CopyOnWrite() {
    if (box_ != nullptr && box_->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete box_;
  }

  const T& operator*() const { return box_->value; }
  const T* operator->() const { return &box_->value; }

  T& Edit() {
    if (box_->owners.load(std::memory_order_acquire) > 1) *this = CopyOnWrite(box_->value);
    return box_->value;
  }

 private:
  // Not a shared_ptr, whose `use_count` does not wait for another thread's last reads.
  struct Box {
    T value;
    std::atomic<int32_t> owners = 1;
  };

  Box* box_;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_COPY_ON_WRITE_H_
