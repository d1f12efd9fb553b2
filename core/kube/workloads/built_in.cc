#include "core/kube/workloads/built_in.h"

#include <string>
#include <string_view>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/text_format.h"

namespace berth {
namespace {

// The kinds of Kubeflow's Training Operator differ only in their names.
constexpr std::string_view kTrainingOperatorKind = R"pb(
  workload_kinds {
    api_version: "kubeflow.org/v1"
    kind: "$KIND"
    name_label: "training.kubeflow.org/job-name"
    labels { key: "training.kubeflow.org/operator-name" value: "$LOWER-controller" }
    min_members: "spec.runPolicy.schedulingPolicy.minAvailable"
    suspended: "spec.runPolicy.suspend"
    ended: "condition('Succeeded', 'Failed')"
    pod_sets {
      each: "spec.$SPECS.*"
      role_label: "training.kubeflow.org/replica-type"
      replicas: ".replicas"
      minimum: "if(is(lower(key()), 'worker'), spec.elasticPolicy.minReplicas)"
      index_label: "training.kubeflow.org/replica-index"
    }
  }
)pb";

// A pod belongs to the first kind that claims it. So a JobSet comes before the TrainJob that made
// it, and before the Jobs that it makes.
constexpr std::string_view kKinds = R"pb(
  workload_kinds {
    api_version: "kubeflow.org/v2beta1"
    kind: "MPIJob"
    name_label: "training.kubeflow.org/job-name"
    labels { key: "training.kubeflow.org/operator-name" value: "mpi-operator" }
    min_members: "spec.runPolicy.schedulingPolicy.minAvailable"
    suspended: "spec.runPolicy.suspend"
    ended: "condition('Succeeded', 'Failed')"
    pod_sets {
      each: "spec.mpiReplicaSpecs.Launcher"
      role_label: "training.kubeflow.org/job-role"
      after_start: "is(spec.launcherCreationPolicy, 'WaitForWorkersReady')"
    }
    pod_sets {
      each: "spec.mpiReplicaSpecs.Worker"
      role_label: "training.kubeflow.org/job-role"
      replicas: "first(.replicas, 0)"
      index_label: "training.kubeflow.org/replica-index"
    }
  }
  workload_kinds {
    api_version: "jobset.x-k8s.io/v1alpha2"
    kind: "JobSet"
    name_label: "jobset.sigs.k8s.io/jobset-name"
    suspended: "spec.suspend"
    ended: "condition('Completed', 'Failed')"
    unread: "metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]"
    unread: "spec.replicatedJobs.*.template.metadata.annotations"
            "[alpha.jobset.sigs.k8s.io/exclusive-topology]"
    pod_sets {
      each: "spec.replicatedJobs.*"
      role: ".name"
      role_label: "jobset.sigs.k8s.io/replicatedjob-name"
      templates: ".template.spec.template"
      replicas: ".replicas"
      size: "min(first(.template.spec.parallelism, 1), .template.spec.completions)"
      # A Job makes a pod with an index past its parallelism only once an earlier one has ended.
      minimum: "if(minus(pod.annotations[batch.kubernetes.io/job-completion-index],"
               "  minus(if(is(.name, pod.annotations[jobset.sigs.k8s.io/replicatedjob-name]),"
               "    first(.template.spec.parallelism, 1),"
               "    max(spec.replicatedJobs.*.template.spec.parallelism, 1)), 1)), 0)"
      # Under exclusive placement, JobSet refuses a Job's other pods until its first has a node.
      at_first: "if(any(metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology],"
                "  .template.metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]),"
                "  first(.replicas, 1))"
      after_start: "if(is(spec.startupPolicy.startupPolicyOrder, 'InOrder'),"
                   "  not(is(key(), 0)), .dependsOn.*.status)"
      after_end: "is(.dependsOn.*.status, 'Complete')"
      index_label: "batch.kubernetes.io/job-completion-index"
      replica_label: "jobset.sigs.k8s.io/job-key"
    }
  }
  workload_kinds {
    api_version: "trainer.kubeflow.org/v1alpha1"
    kind: "TrainJob"
    name_label: "jobset.sigs.k8s.io/jobset-name"
    suspended: "spec.suspend"
    ended: "condition('Complete', 'Failed')"
    unread: "spec.runtimeRef"
    unread: "spec.runtimePatches"
    unread: "spec.podTemplateOverrides"
    pod_sets {
      role: "'node'"
      role_label: "jobset.sigs.k8s.io/replicatedjob-name"
      replicas: "spec.trainer.numNodes"
      fields { resources: "spec.trainer.resourcesPerNode" }
      index_label: "batch.kubernetes.io/job-completion-index"
    }
  }
  workload_kinds {
    api_version: "leaderworkerset.x-k8s.io/v1"
    kind: "LeaderWorkerSet"
    name_label: "leaderworkerset.sigs.k8s.io/name"
    gang_label: "leaderworkerset.sigs.k8s.io/group-index"
    gangs: "spec.replicas"
    unread: "metadata.annotations[leaderworkerset.sigs.k8s.io/exclusive-topology]"
    unread: "metadata.annotations[leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology]"
    pod_sets {
      each: "spec.leaderWorkerTemplate"
      role: "'leader'"
      labels { key: "leaderworkerset.sigs.k8s.io/worker-index" value: "0" }
      templates: ".leaderTemplate"
      templates: ".workerTemplate"
    }
    pod_sets {
      each: "spec.leaderWorkerTemplate"
      role: "'worker'"
      templates: ".workerTemplate"
      # During a rollout, an old replica is made again at its old size.
      replicas: "minus(first(pod.annotations[leaderworkerset.sigs.k8s.io/size], .size, 1), 1)"
      after_start: "any(is(spec.startupPolicy, 'LeaderReady'),"
                   "  metadata.annotations[leaderworkerset.sigs.k8s.io/exclusive-topology])"
      index_label: "leaderworkerset.sigs.k8s.io/worker-index"
      first_index: 1
    }
  }
  workload_kinds {
    api_version: "ray.io/v1"
    kind: "RayCluster"
    name_label: "ray.io/cluster"
    suspended: "spec.suspend"
    pod_sets {
      each: "spec.headGroupSpec"
      role: "'head'"
      labels { key: "ray.io/node-type" value: "head" }
    }
    pod_sets {
      each: "spec.workerGroupSpecs.*"
      role: ".groupName"
      role_label: "ray.io/group"
      labels { key: "ray.io/node-type" value: "worker" }
      replicas: "if(.suspend, 0, min(max(.replicas, .minReplicas, 0), .maxReplicas))"
      size: ".numOfHosts"
      minimum: "if(spec.enableInTreeAutoscaling,"
               "  times(first(.minReplicas, 0), first(.numOfHosts, 1)))"
    }
  }
  workload_kinds {
    api_version: "ray.io/v1"
    kind: "RayJob"
    suspended: "spec.suspend"
    makes {
      api_version: "ray.io/v1"
      kind: "RayCluster"
      spec: "spec.rayClusterSpec"
      metadata: "metadata"
    }
  }
  workload_kinds {
    api_version: "ray.io/v1"
    kind: "RayService"
    makes {
      api_version: "ray.io/v1"
      kind: "RayCluster"
      spec: "spec.rayClusterConfig"
      metadata: "metadata"
    }
  }
  workload_kinds {
    api_version: "sparkoperator.k8s.io/v1beta2"
    kind: "SparkApplication"
    name_label: "sparkoperator.k8s.io/app-name"
    suspended: "spec.suspend"
    ended: "is(status.applicationState.state, 'COMPLETED', 'FAILED')"
    unread: "spec.memoryOverheadFactor"
    unread: "spec.*.memoryOverhead"
    unread: "spec.*.sidecars"
    pod_sets {
      each: "spec.driver"
      role_label: "spark-role"
      fields { $SPARK_FIELDS settings: "spec.driver" }
    }
    pod_sets {
      each: "spec.executor"
      role_label: "spark-role"
      replicas: "if($DYNAMIC, max(.instances, spec.dynamicAllocation.initialExecutors, $FEWEST),"
                "  first(.instances, spec.sparkConf[spark.executor.instances], 2))"
      minimum: "if($DYNAMIC, $FEWEST)"
      at_first: "spec.sparkConf[spark.kubernetes.allocation.maxPendingPods]"
      after_start: "'true'"
      fields { $SPARK_FIELDS settings: "spec.executor" }
    }
  }
  workload_kinds {
    api_version: "batch/v1"
    kind: "CronJob"
    suspended: "spec.suspend"
    makes {
      api_version: "batch/v1"
      kind: "Job"
      spec: "spec.jobTemplate.spec"
      metadata: "spec.jobTemplate.metadata"
    }
  }
  workload_kinds {
    api_version: "batch/v1"
    kind: "Job"
    name_label: "batch.kubernetes.io/job-name"
    on_request: true
    topology_is_request: true
    pod_sets {
      role: "'pods'"
      replicas: "min(first(.parallelism, 1), minus(.completions, first(status.succeeded, 0)))"
    }
  }
  workload_kinds {
    api_version: "apps/v1"
    kind: "StatefulSet"
    on_request: true
    pod_sets {
      role: "'pods'"
      replicas: ".replicas"
      at_first: "if(not(is(.podManagementPolicy, 'Parallel')), 1)"
    }
  }
  # In a cluster a Deployment's pods belong to its ReplicaSet, which has its annotations.
  workload_kinds {
    api_version: "apps/v1"
    kind: "ReplicaSet"
    on_request: true
    pod_sets { role: "'pods'" replicas: ".replicas" }
  }
  workload_kinds {
    api_version: "apps/v1"
    kind: "Deployment"
    on_request: true
    pod_sets { role: "'pods'" replicas: ".replicas" }
  }
)pb";

constexpr std::string_view kSparkFields = R"pb(
  settings: "spec"
  cpu: "first(.coreRequest, .cores, 1)"
  java_heap: "first(.memory, '1g')"
  device: ".gpu.name"
  device_count: ".gpu.quantity"
)pb";

std::string AllKinds() {
  constexpr std::string_view kTrainingOperatorKinds[][2] = {
      {"PyTorchJob", "pytorchReplicaSpecs"}, {"TFJob", "tfReplicaSpecs"},
      {"XGBoostJob", "xgbReplicaSpecs"},     {"PaddleJob", "paddleReplicaSpecs"},
      {"JAXJob", "jaxReplicaSpecs"},         {"MPIJob", "mpiReplicaSpecs"}};
  std::string text;
  for (const auto& [kind, specs] : kTrainingOperatorKinds) {
    text += absl::StrReplaceAll(
        kTrainingOperatorKind,
        {{"$KIND", kind}, {"$LOWER", absl::AsciiStrToLower(kind)}, {"$SPECS", specs}});
  }
  return text + absl::StrReplaceAll(kKinds,
                                    {{"$SPARK_FIELDS", kSparkFields},
                                     {"$DYNAMIC",
                                      "first(spec.dynamicAllocation.enabled, "
                                      "spec.sparkConf[spark.dynamicAllocation.enabled])"},
                                     {"$FEWEST",
                                      "first(spec.dynamicAllocation.minExecutors, "
                                      "spec.sparkConf[spark.dynamicAllocation.minExecutors], 0)"}});
}

}  // namespace

const v1::Config& BuiltInWorkloadKinds() {
  static const v1::Config& kinds = *[] {
    auto* parsed = new v1::Config();
    ABSL_CHECK(google::protobuf::TextFormat::ParseFromString(AllKinds(), parsed));
    return parsed;
  }();
  return kinds;
}

}  // namespace berth
