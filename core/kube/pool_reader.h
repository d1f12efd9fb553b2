#ifndef BERTH_CORE_KUBE_POOL_READER_H_
#define BERTH_CORE_KUBE_POOL_READER_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "berth/v1/dra.pb.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/pool.h"

namespace berth {

struct DeviceTaintRule {
  // Null matches no device.
  std::shared_ptr<const v1::DeviceTaintSelector> selector;
  Taint taint;

  bool MayTaint(std::string_view pool_key) const;
};

DeviceTaintRule ReadTaintRule(const v1::DeviceTaintRule& object);

// "driver/pool".
std::string PoolKeyOf(const v1::ResourceSlice& slice);

// Builds a pool from all the slices that name it, which are in the order of their names. There must
// be one. An incomplete or invalid pool has its `fault` set, and as many devices as could be read.
// The devices have no ids yet.
Pool ReadPool(absl::Span<const std::shared_ptr<const v1::ResourceSlice>> slices,
              absl::Span<const DeviceTaintRule* const> rules, Catalog& catalog);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_POOL_READER_H_
