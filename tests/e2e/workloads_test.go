package e2e

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
)

// The spec of a pod of one card, in a workload's template.
const oneCardSpec = `{restartPolicy: Never, nodeSelector: {` + sceneLabel + `: SCENE},
  containers: [{name: main, image: workload, resources: {limits: {nvidia.com/gpu: 1}}}]}`

// ofOperator makes the pod one that an operator would create: it has these labels, and names no scheduler.
func ofOperator(pod *v1.Pod, labels map[string]string) *v1.Pod {
	pod.Spec.SchedulerName = ""
	maps.Copy(pod.Labels, labels)
	return pod
}

func TestARayClusterStartsWholeOnceItIsScaledToFit(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	const cluster = `{apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: r}, spec: {
  headGroupSpec: {template: {spec: {containers: [{name: main}]}}},
  workerGroupSpecs: [{groupName: g, replicas: %d, template: {spec: ` + oneCardSpec + `}}]}}`
	s.applyCustom(fmt.Sprintf(cluster, 3))
	pods := []*v1.Pod{ofOperator(s.pod("head", fixture.Amounts{"cpu": "1"}), map[string]string{"ray.io/cluster": "r", "ray.io/node-type": "head"})}
	pods = append(pods, s.members("w", 3, func(pod *v1.Pod) {
		ofOperator(pod, map[string]string{"ray.io/cluster": "r", "ray.io/node-type": "worker", "ray.io/group": "g"})
	})...)
	s.create(pods...)
	for _, pod := range pods {
		s.awaitReason(pod.Name, v1.PodReasonUnschedulable)
	}
	assert.Empty(t, s.survivors())

	s.applyCustom(fmt.Sprintf(cluster, 2))
	s.delete("w2")
	s.awaitAllRunning(pods[:3])
	assert.Equal(t, "berth", s.awaitRunning("head").Spec.SchedulerName)
}

func TestALeaderThatMustBeReadyFirstKeepsTheCardsOfItsWorkers(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.applyCustom(`{apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet, metadata: {name: l}, spec: {
  startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 2, workerTemplate: {spec: ` + oneCardSpec + `}}}}`)
	member := func(name, index string) *v1.Pod {
		const domain = "leaderworkerset.sigs.k8s.io/"
		return ofOperator(s.wholeCardPod(name, 1), map[string]string{domain + "name": "l", domain + "group-index": "0", domain + "worker-index": index})
	}
	leader := s.run(member("leader", "0"))
	assert.Equal(t, "nvidia.com/gpu=2", leader.Annotations["berth.dev/workload-resources"])
	assert.Equal(t, "1x1", leader.Annotations["berth.dev/workload-followers"])
	assert.Equal(t, "worker=1", s.run(member("worker", "1")).Annotations["berth.dev/workload-minimum"])
}

func TestAJobThatRequiresAZoneWaitsForOne(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.zonalNode("a1", 1), s.zonalNode("b1", 1))
	s.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 2, template: {
  metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: topology.kubernetes.io/zone}}, spec: ` + oneCardSpec + `}}}`)
	for _, pod := range s.awaitCount(v1.PodPending, 2) {
		s.awaitReason(pod.Name, v1.PodReasonUnschedulable)
	}
	assert.Empty(t, s.survivors())

	s.addNodes(s.zonalNode("b2", 1))
	pods := s.awaitCount(v1.PodRunning, 2)
	assert.Equal(t, map[string]int{s.zone("b"): 2}, s.zonesOf([]string{pods[0].Spec.NodeName, pods[1].Spec.NodeName}))
}

func TestAPodWhoseWorkloadIsMissingStartsAlone(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 1))
	pod := s.run(ofOperator(s.wholeCardPod("p", 1), map[string]string{"jobset.sigs.k8s.io/jobset-name": "gone"}))
	assert.NotContains(t, pod.Annotations, "berth.dev/workload")
}

func TestAMalformedWorkloadGetsAnEvent(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 1))
	s.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: j, annotations: {berth.dev/auto-gang: maybe}},
  spec: {template: {spec: ` + oneCardSpec + `}}}`)
	s.awaitCount(v1.PodRunning, 1)
	assert.Contains(t, s.awaitEvents("j", "InvalidWorkload")[0].Message, "write true or false")
}
