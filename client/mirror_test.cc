#include "client/mirror.h"

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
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
    *grant.mutable_pod() = RefTo(pod);
    grant.mutable_pod()->set_namespace_("default");
    grant.set_node("n1");
    mirror.Apply(Objects({GpuNode("n1")}, {pod}));
    mirror.RecordGrant(grant, nullptr);
  }

  v1::Changes Snapshot() {
    v1::Changes whole;
    EXPECT_EQ(mirror.SendSnapshot([&](const v1::Changes& part, bool last) {
      whole.MergeFrom(part);
      last_flags.push_back(last);
      return absl::OkStatus();
    }),
              absl::OkStatus());
    return whole;
  }

  void Delete(const v1::Pod& deleted) {
    v1::Changes changes;
    *changes.add_deleted_pods() = RefTo(deleted);
    mirror.Apply(changes);
  }

  v1::Pod pod = WithUid(GpuPod("a"), "first");
  v1::Grant grant;
  Mirror mirror;
  std::vector<bool> last_flags;
};

TEST_F(MirrorTest, AGrantOutlivesAnUpdateOfItsPendingPod) {
  mirror.Apply(Objects({}, {pod}));
  EXPECT_THAT(Snapshot().grants(), SizeIs(1));
}

TEST_F(MirrorTest, AGrantEndsWhenItsPodIsBoundFinishedOrReplaced) {
  v1::Pod failed = pod;
  failed.mutable_status()->set_phase("Failed");
  for (const v1::Pod& next : {Bound(pod, grant), failed, WithUid(pod, "second")}) {
    mirror.RecordGrant(grant, nullptr);
    mirror.Apply(Objects({}, {next}));
    EXPECT_THAT(mirror.Grants(), IsEmpty()) << next.DebugString();
  }
}

// Fails for a kind that is added to the API and not to the mirror's table.
TEST_F(MirrorTest, KeepsAndDeletesEveryKindOfTheApi) {
  const auto& type = *v1::Changes::descriptor();
  const auto& reflection = *v1::Changes::GetReflection();
  const std::set<std::string_view> cluster_scoped = {
      "CSIDriver",    "CSINode",          "HyperNode",       "Namespace",
      "Node",         "PersistentVolume", "PriorityClass",   "Queue",
      "StorageClass", "DeviceClass",      "DeviceTaintRule", "ResourceSlice"};
  int kinds = 0;
  for (int i = 0; i < type.field_count(); ++i) {
    const auto* field = type.field(i);
    const auto* deletions = type.FindFieldByName("deleted_" + std::string(field->name()));
    if (deletions == nullptr || field->number() == v1::Changes::kPodsFieldNumber) continue;
    SCOPED_TRACE(field->name());
    ++kinds;
    mirror = Mirror();
    v1::Changes changes;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
        R"(metadata { namespace: "ml" name: "a" })", reflection.AddMessage(&changes, field)));
    mirror.Apply(changes);
    mirror.Apply(changes);
    EXPECT_EQ(Snapshot().SerializeAsString(), changes.SerializeAsString());

    changes.Clear();
    reflection.AddString(
        &changes, deletions,
        std::string(cluster_scoped.contains(field->message_type()->name()) ? "a" : "ml/a"));
    mirror.Apply(changes);
    EXPECT_EQ(Snapshot().ByteSizeLong(), 0);
  }
  EXPECT_GE(kinds, 14);
}

TEST_F(MirrorTest, ADeletionAppliesOnlyToItsOwnUid) {
  Delete(WithUid(pod, "earlier"));
  EXPECT_THAT(Snapshot().pods(), SizeIs(1));
  EXPECT_THAT(mirror.Grants(), SizeIs(1));
  Delete(pod);
  EXPECT_THAT(Snapshot().pods(), IsEmpty());
  EXPECT_THAT(mirror.Grants(), IsEmpty());
}

TEST_F(MirrorTest, AStaleVersionDoesNotDisplaceABoundPod) {
  v1::Pod finished_namesake = WithUid(pod, "earlier");
  finished_namesake.mutable_status()->set_phase("Succeeded");
  mirror.Apply(Objects({}, {Bound(pod, grant), pod, finished_namesake}));
  const v1::Changes snapshot = Snapshot();
  ASSERT_THAT(snapshot.pods(), SizeIs(1));
  EXPECT_EQ(snapshot.pods(0).spec().node_name(), "n1");
}

TEST_F(MirrorTest, ALateVersionOfADeletedOrFinishedPodIsIgnored) {
  const v1::Pod second = WithUid(pod, "second");
  v1::Pod finished = second;
  finished.mutable_status()->set_phase("Succeeded");
  Delete(pod);
  mirror.Apply(Objects({}, {finished, WithUid(pod, "third"), pod, second}));
  const v1::Changes snapshot = Snapshot();
  ASSERT_THAT(snapshot.pods(), SizeIs(1));
  EXPECT_EQ(snapshot.pods(0).metadata().uid(), "third");
}

TEST_F(MirrorTest, AFinishedGangMemberIsKeptUntilDeleted) {
  v1::Pod member = pod;
  (*member.mutable_metadata()->mutable_annotations())["berth.dev/gang"] = "g";
  member.mutable_status()->set_phase("Succeeded");
  mirror.Apply(Objects({}, {pod, member}));
  ASSERT_THAT(Snapshot().pods(), SizeIs(1));
  EXPECT_EQ(Snapshot().pods(0).status().phase(), "Succeeded");
  Delete(member);
  EXPECT_THAT(Snapshot().pods(), IsEmpty());
}

TEST_F(MirrorTest, APodThatOneBatchDeletesAndSendsAgainIsNotGone) {
  v1::Changes changes = Objects({}, {pod});
  *changes.add_deleted_pods() = RefTo(pod);
  mirror.Apply(changes);
  EXPECT_THAT(Snapshot().pods(), SizeIs(1));
  EXPECT_THAT(Snapshot().deleted_pods(), IsEmpty());
}

TEST_F(MirrorTest, OnlyTheLatestDeletionsAreRemembered) {
  Delete(pod);
  for (size_t i = 0; i < Mirror::kGonePodsRemembered; ++i) Delete(WithUid(pod, std::to_string(i)));
  mirror.Apply(Objects({}, {pod}));
  const v1::Changes snapshot = Snapshot();
  EXPECT_THAT(snapshot.pods(), SizeIs(1));
  EXPECT_EQ(snapshot.deleted_pods_size(), Mirror::kGonePodsRemembered);
}

TEST_F(MirrorTest, SchedulerNamesAreKeptUntilReplaced) {
  for (const char* name : {"volcano", "berth"}) {
    v1::Changes changes;
    changes.add_scheduler_names(name);
    mirror.Apply(changes);
  }
  mirror.Apply({});
  EXPECT_THAT(Snapshot().scheduler_names(), ::testing::ElementsAre("berth"));
}

TEST_F(MirrorTest, AQuotaIsKeptUntilDeleted) {
  v1::Changes added;
  added.add_resource_quotas()->mutable_metadata()->set_name("gpus");
  mirror.Apply(added);
  EXPECT_THAT(Snapshot().resource_quotas(), SizeIs(1));
  v1::Changes deleted;
  deleted.add_deleted_resource_quotas("default/gpus");
  mirror.Apply(deleted);
  EXPECT_THAT(Snapshot().resource_quotas(), IsEmpty());
}

TEST_F(MirrorTest, DeletionsComeBeforeAdditions) {
  v1::Changes changes = Objects({GpuNode("n1")});
  changes.add_deleted_nodes("n1");
  mirror.Apply(changes);
  EXPECT_THAT(Snapshot().nodes(), SizeIs(1));
}

TEST_F(MirrorTest, APodThatCameWithItsRequestLastsAsLongAsItsGrant) {
  Delete(pod);
  mirror.RecordGrant(grant, &pod);
  mirror.RecordGrant(grant, nullptr);
  EXPECT_THAT(Snapshot().pods(), SizeIs(1));
  mirror.DropGrant(Ref("a"));
  EXPECT_THAT(Snapshot().pods(), IsEmpty());
}

TEST_F(MirrorTest, ALargeSnapshotGoesInPartsOfWhichOnlyTheLastIsMarked) {
  for (int i = 0; i < 1500; ++i) mirror.Apply(Objects({GpuNode(std::to_string(i), 8)}));
  EXPECT_THAT(Snapshot().nodes(), SizeIs(1501));
  EXPECT_THAT(last_flags, ::testing::ElementsAre(false, true));
}

}  // namespace
}  // namespace berth::test
