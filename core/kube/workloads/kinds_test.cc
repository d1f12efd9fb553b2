#include "core/kube/workloads/kinds.h"

#include "core/kube/workloads/built_in.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

TEST(WorkloadKinds, TheBuiltInOnesPassTheChecksOfConfiguredOnes) {
  Faults faults;
  CheckWorkloadKinds(BuiltInWorkloadKinds(), faults);
  EXPECT_EQ(faults.Describe("built in"), "");
}

TEST(WorkloadKinds, AVersionWithNoRowIsReadAsAnotherOfItsGroup) {
  const v1::Config config;
  const WorkloadKinds kinds(config);
  EXPECT_EQ(kinds.Find("kubeflow.org/v2beta1", "MPIJob")->api_version(), "kubeflow.org/v2beta1");
  EXPECT_EQ(kinds.Find("ray.io/v1alpha1", "RayJob")->api_version(), "ray.io/v1");
  EXPECT_EQ(kinds.Find("batch.volcano.sh/v1alpha1", "Job"), nullptr);
}

}  // namespace
}  // namespace berth
