#include "core/cache/shared_usage.h"

#include <utility>

#include "core/cache/usage_history.h"

namespace berth {

SharedUsage::SharedUsage() = default;
SharedUsage::SharedUsage(const SharedUsage& other) noexcept = default;
SharedUsage::SharedUsage(SharedUsage&& other) noexcept = default;
SharedUsage::~SharedUsage() = default;

SharedUsage& SharedUsage::operator=(SharedUsage other) noexcept {
  history_ = std::move(other.history_);
  return *this;
}

const UsageHistory* SharedUsage::operator->() const { return &*history_; }
UsageHistory& SharedUsage::Edit() { return history_.Edit(); }

}  // namespace berth
