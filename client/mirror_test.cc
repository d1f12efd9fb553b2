#include "client/mirror.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/objects.h"

namespace berth::test {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

v1::Pod WithUid(v1::Pod pod, const std::string& uid) {
  pod.mutable_metadata()->set_uid(uid);
  return pod;
}

class MirrorTest : public ::testing::Test {
 protected:
  MirrorTest() {
    *grant_.mutable_pod() = RefTo(pod_);
    grant_.mutable_pod()->set_namespace_("default");
    grant_.set_node("n1");
    mirror_.Apply(Objects({GpuNode("n1")}, {pod_}));
    mirror_.RecordGrant(grant_, nullptr);
  }

  v1::Changes Snapshot() {
    v1::Changes whole;
    EXPECT_EQ(mirror_.SendSnapshot([&](const v1::Changes& part, bool last) {
      whole.MergeFrom(part);
      last_flags_.push_back(last);
      return absl::OkStatus();
    }),
              absl::OkStatus());
    return whole;
  }

  void Delete(const v1::Pod& pod) {
    v1::Changes changes;
    *changes.add_deleted_pods() = RefTo(pod);
    mirror_.Apply(changes);
  }

  v1::Pod pod_ = WithUid(GpuPod("a"), "first");
  v1::Grant grant_;
  Mirror mirror_;
  std::vector<bool> last_flags_;
};

TEST_F(MirrorTest, AGrantOutlivesAnUpdateOfItsPendingPod) {
  mirror_.Apply(Objects({}, {pod_}));
  EXPECT_THAT(Snapshot().grants(), SizeIs(1));
}

TEST_F(MirrorTest, AGrantEndsWhenItsPodIsBoundFinishedOrReplaced) {
  v1::Pod failed = pod_;
  failed.mutable_status()->set_phase("Failed");
  for (const v1::Pod& pod : {Bound(pod_, grant_), failed, WithUid(pod_, "second")}) {
    mirror_.RecordGrant(grant_, nullptr);
    mirror_.Apply(Objects({}, {pod}));
    EXPECT_THAT(mirror_.Grants(), IsEmpty()) << pod.DebugString();
  }
}

TEST_F(MirrorTest, ADeletionAppliesOnlyToItsOwnUid) {
  Delete(WithUid(pod_, "earlier"));
  EXPECT_THAT(Snapshot().pods(), SizeIs(1));
  EXPECT_THAT(mirror_.Grants(), SizeIs(1));
  Delete(pod_);
  EXPECT_THAT(Snapshot().pods(), IsEmpty());
  EXPECT_THAT(mirror_.Grants(), IsEmpty());
}

TEST_F(MirrorTest, AStaleVersionDoesNotDisplaceABoundPod) {
  v1::Pod finished_namesake = WithUid(pod_, "earlier");
  finished_namesake.mutable_status()->set_phase("Succeeded");
  mirror_.Apply(Objects({}, {Bound(pod_, grant_), pod_, finished_namesake}));
  const v1::Changes snapshot = Snapshot();
  ASSERT_THAT(snapshot.pods(), SizeIs(1));
  EXPECT_EQ(snapshot.pods(0).spec().node_name(), "n1");
}

TEST_F(MirrorTest, DeletionsComeBeforeAdditions) {
  v1::Changes changes = Objects({GpuNode("n1")});
  changes.add_deleted_nodes("n1");
  mirror_.Apply(changes);
  EXPECT_THAT(Snapshot().nodes(), SizeIs(1));
}

TEST_F(MirrorTest, APodThatCameWithItsRequestLastsAsLongAsItsGrant) {
  Delete(pod_);
  mirror_.RecordGrant(grant_, &pod_);
  mirror_.RecordGrant(grant_, nullptr);
  EXPECT_THAT(Snapshot().pods(), SizeIs(1));
  mirror_.DropGrant(Ref("a"));
  EXPECT_THAT(Snapshot().pods(), IsEmpty());
}

TEST_F(MirrorTest, ALargeSnapshotGoesInPartsOfWhichOnlyTheLastIsMarked) {
  for (int i = 0; i < 1500; ++i) mirror_.Apply(Objects({GpuNode(std::to_string(i), 8)}));
  EXPECT_THAT(Snapshot().nodes(), SizeIs(1501));
  EXPECT_THAT(last_flags_, ::testing::ElementsAre(false, true));
}

}  // namespace
}  // namespace berth::test
