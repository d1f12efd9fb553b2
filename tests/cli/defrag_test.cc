// What `defrag` says when it finds nothing, and how it does on racks and on large gangs.

#include <format>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/plain_manifests.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kProtected = "annotations: {volcano.sh/preemptable: 'false'}";

std::string On(std::string_view node) { return absl::StrCat("nodeName: ", node); }

std::string InGang(std::string_view gang, int size, std::string_view more = "") {
  return std::format("annotations: {{berth.dev/gang: {}, berth.dev/gang-size: '{}', {}}}", gang,
                     size, more);
}

std::string Budget(int disruptions) {
  return std::format(R"(
- {{kind: PodDisruptionBudget, metadata: {{name: web}}, spec: {{selector: {{matchLabels: {{app: web}}}}}},
   status: {{disruptionsAllowed: {}}}}})",
                     disruptions);
}

// A gang whose members each need a whole node of 8 cards.
std::string LargeGang(int size) {
  std::string text;
  for (int i = 0; i < size; ++i) text += Pod(absl::StrCat("w-", i), 8, "", InGang("large", size));
  return text;
}

// With `pods` of `cards` cards on each.
std::string Nodes(std::string_view zone, int count, int pods, int cards) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    const std::string node = absl::StrCat(zone, i);
    text += Node(node, 8);
    for (int j = 0; j < pods; ++j) text += Pod(absl::StrCat(node, "-", j), cards, On(node));
  }
  return text;
}

TEST(Defrag, SaysWhyEachPodInTheWayMayNotMove) {
  // The node b0 has room for the pod that is in the way, and is too small for the one that waits.
  const auto blocked_by = [](std::string_view spec, std::string_view metadata,
                             std::string_view more = "") {
    return Berth("defrag train",
                 absl::StrCat(Node("a0", 4), Node("b0", 3), Pod("train", 4),
                              Pod("web", 1, absl::StrCat(On("a0"), ", ", spec), metadata), more));
  };
  const auto stays = [](std::string_view why) {
    return Prints(ContainsRegex(absl::StrCat("default/web +a0 +", why)), HasSubstr("No moves can"));
  };
  EXPECT_THAT(blocked_by("", ""), Prints(HasSubstr("1 move would"), Not(HasSubstr("In the way"))));
  EXPECT_THAT(blocked_by("", kProtected), stays("volcano.sh/preemptable protects it"));
  EXPECT_THAT(blocked_by("priority: 7", ""), stays("it has a higher priority, 7"));
  EXPECT_THAT(blocked_by("", "uid: u1"), stays("it has no owner"));
  EXPECT_THAT(blocked_by("", "ownerReferences: [{kind: DaemonSet}]"), stays("it is a system pod"));
  EXPECT_THAT(blocked_by("schedulerName: default-scheduler", ""),
              stays("it belongs to another scheduler"));
  EXPECT_THAT(blocked_by("", "annotations: {karpenter.sh/do-not-disrupt: 'true'}"),
              stays("[^ ]* or an autoscaler's mark"));
  EXPECT_THAT(blocked_by("", "", Budget(0)), stays("disruption budget default/web protects"));
  EXPECT_THAT(blocked_by("nodeSelector: {zone: a}", ""),
              stays("it may move, but no place is left"));
  EXPECT_THAT(
      blocked_by("", InGang("g", 2),
                 Pod("mate", 1, On("b0"), InGang("g", 2, "volcano.sh/preemptable: 'false'"))),
      stays("its gang would move whole, and pod default/mate may not: volcano.sh"));
}

TEST(Defrag, NamesOnlyThePodsThatBlockTheNearestNodes) {
  std::string cluster = Node("b0", 3) + Pod("train", 4) + Pod("free", 1, On("a1"));
  for (int node = 1; node <= 4; ++node) {
    cluster += Node(absl::StrCat("a", node), 4);
    for (int i = 0; i < node; ++i)
      cluster += Pod(std::format("p{}-{}", node, i), 1, On(absl::StrCat("a", node)), kProtected);
  }
  EXPECT_THAT(Berth("defrag train", cluster),
              Prints(ContainsRegex("p1-0 +a1 [^\n]*\n +default/p2-. +a2"), HasSubstr("p3-2"),
                     Not(HasSubstr("p4-")), Not(HasSubstr("default/free"))));
}

TEST(Defrag, NamesWhatStopsAGangAfterTheMovesThatWork) {
  const std::string cluster = Node("a0", 8) + Node("a1", 8) + Node("b0", 4) + LargeGang(2) +
                              Pod("web-0", 3, On("a0")) + Pod("web-1", 3, On("a1"));
  EXPECT_THAT(
      Berth("defrag w-0", cluster),
      Prints(ContainsRegex("web-1 +a1 +it may move, but no place"), Not(HasSubstr("web-0"))));
  const std::string roomy = cluster + Node("b1", 4) + Budget(1);
  EXPECT_THAT(Berth("defrag w-0", roomy),
              Prints(ContainsRegex("web-1 +a1 +with the other moves, disruption budget")));
  EXPECT_THAT(Berth("defrag --free-nodes 4", roomy),
              Prints(ContainsRegex("with the other moves, disruption budget")));
}

TEST(Defrag, TakesTheNameOfAGangOrAJob) {
  const std::string cluster = Nodes("a", 4, 1, 4);
  EXPECT_THAT(Berth("defrag large", cluster + LargeGang(2)),
              Prints(HasSubstr("2 moves would start pod default/w-0 of gang default/large")));
  const std::string of_job = "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: etl}]";
  EXPECT_THAT(Berth("defrag job/etl", cluster + Pod("etl-x7q", 8, "", of_job)),
              Prints(HasSubstr("1 move would start pod default/etl-x7q")));
  EXPECT_THAT(Berth("defrag lagre", cluster + LargeGang(2)),
              Fails(1, "did you mean default/large?"));
}

TEST(Defrag, StartsAGangOf350NodesAmong1400HalfFullOnes) {
  EXPECT_THAT(Berth("defrag w-0", Nodes("a", 1400, 4, 1) + LargeGang(350)),
              Prints(ContainsRegex("\n1400 moves would start .* and no fewer would")));
}

// The nodes with one large pod are the cheapest to clear, but only 25 such pods have a place.
TEST(Defrag, StartsALargeGangWhenTheCheapestMovesRunOutOfPlaces) {
  EXPECT_THAT(Berth("defrag w-0", Nodes("a", 600, 1, 5) + Nodes("b", 25, 3, 1) +
                                      Nodes("c", 600, 4, 1) + LargeGang(350)),
              Prints(ContainsRegex("\n[0-9]+ moves would start")));
}

TEST(Defrag, SaysThatALargeGangLacksPlacesForTheLastMoves) {
  EXPECT_THAT(Berth("defrag w-0", Nodes("a", 100, 4, 1) + LargeGang(51)),
              Prints(HasSubstr("it may move, but no place is left"), HasSubstr("Found no moves")));
}

TEST(Defrag, FreesNodesThatShareAValueOfALabel) {
  // The emptiest two nodes are in different zones.
  const std::string cluster = Node("a0", 8) + Node("a1", 8) + Node("b0", 8) + Node("b1", 8) +
                              Nodes("c", 1, 3, 1) + Pod("x-0", 1, On("a1")) +
                              Pod("x-1", 1, On("a1")) + Pod("x-2", 1, On("a1")) +
                              Pod("y-0", 1, On("b0"));
  const std::string command = "defrag --free-nodes 2 --within zone";
  const std::string movable = cluster + Pod("y-1", 1, On("b1"));
  EXPECT_THAT(Berth("defrag --free-nodes 2", movable), Prints(HasSubstr("Free:\n  a0\n  b0\n")));
  EXPECT_THAT(
      Berth(command, movable),
      Prints(HasSubstr("Free in b:\n  b0\n  b1\n"),
             HasSubstr("2 moves would leave 2 nodes free within one value of zone, and no")));
  const std::string pinned = cluster + Pod("y-1", 1, On("b1"), kProtected);
  EXPECT_THAT(Berth(command + " -o json", pinned), Prints(HasSubstr(R"("domain": "a")")));
  EXPECT_THAT(Berth(command, pinned + Pod("z", 1, On("a0"), "uid: u1")),
              Prints(ContainsRegex("y-1 +b1 +volcano.sh/preemptable"), Not(HasSubstr("default/z")),
                     HasSubstr("may all move number at most 1")));
  EXPECT_THAT(Berth("defrag --free-nodes 3 --within zone", movable),
              Prints(HasSubstr("No moves can"), Not(HasSubstr("In the way"))));
}

TEST(Defrag, RefusesALabelThatItCannotUse) {
  const std::string cluster = Node("a0", 8) + Pod("train", 1);
  EXPECT_THAT(Berth("defrag --free-nodes 1 --within zones", cluster),
              Fails(1, "did you mean zone?"));
  EXPECT_THAT(Berth("defrag --free-nodes 1 --within zone=a", cluster),
              Fails(1, "only the label's key"));
  EXPECT_THAT(Berth("defrag train --within zone", cluster), Fails(2, "--free-nodes"));
}

}  // namespace
}  // namespace berth
