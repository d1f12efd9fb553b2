// A question copies the cluster under the engine's lock, so the copy must not allocate.

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#include "absl/strings/str_cat.h"
#include "core/engine.h"
#include "core/queue/cluster.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"

namespace {

thread_local int64_t allocations = 0;

}  // namespace

// Not inlined, or GCC takes `new` and `free` for a mismatched pair.
[[gnu::noinline]] void* operator new(size_t size) {
  ++allocations;
  void* memory = std::malloc(size);
  if (memory == nullptr) std::abort();
  return memory;
}
// The address sanitizer has its own, which would not match `free`.
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

namespace berth {
namespace {

constexpr absl::Time kNow = absl::UnixEpoch();

TEST(ClusterCopy, AllocatesNothing) {
  Generator generator(1);
  const std::unique_ptr<Engine> engine = *Engine::Create(generator.Config());
  v1::Changes objects = Generator::Storage();
  objects.add_scheduler_names("default-scheduler");
  objects.add_queues()->mutable_metadata()->set_name("default");
  *objects.add_resource_quotas() = generator.Quota();
  for (int i = 0; i < 20; ++i) *objects.add_nodes() = generator.Node(absl::StrCat("n", i));
  engine->Load(objects, kNow);
  engine->SetWatched(true);
  for (int i = 0; i < 400; ++i) {
    v1::AllocateRequest allocate;
    v1::WaitRequest wait;
    *allocate.mutable_pod() = generator.Pod(absl::StrCat("p", i));
    if (generator.OneIn(3)) generator.AddClusterRule(*allocate.mutable_pod());
    *wait.mutable_pod() = allocate.pod();
    if (!engine->Allocate(allocate, kNow)->has_grant()) engine->Wait(wait, kNow).IgnoreError();
  }
  engine->Announce(kNow);
  ASSERT_TRUE(engine->AwaitsChanges());
  ASSERT_FALSE(engine->cluster().pods.granted().empty());

  const int64_t before = allocations;
  ASSERT_GT(before, 0);
  const Cluster copy(engine->cluster());  // NOLINT(performance-unnecessary-copy-initialization)
  EXPECT_EQ(allocations, before);
}

}  // namespace
}  // namespace berth
