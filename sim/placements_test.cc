#include "sim/placements.h"

#include "gtest/gtest.h"

namespace berth {
namespace {

TEST(Placements, WritesARowPerPod) {
  EXPECT_EQ(PlacementsCsv({{"a", "n1", {0, 3}}, {"cpu", "n2", {}}, {"refused", "", {}}}),
            "pod,node,cards\na,n1,0|3\ncpu,n2,\nrefused,,\n");
}

TEST(Placements, NamesStayTextInASpreadsheet) {
  EXPECT_EQ(PlacementsCsv({{"=1+1", "@n", {}}, {"a,\"b\"", "n;=1", {}}}),
            "pod,node,cards\n'=1+1,'@n,\n\"a,\"\"b\"\"\",\"n;=1\",\n");
}

}  // namespace
}  // namespace berth
