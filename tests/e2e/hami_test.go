package e2e

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const handshakeAnnotation = "hami.io/node-handshake"

func TestADeploymentAndAJobWithHAMiRequestsGetTheirGrants(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(1)
	s.apply(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: serve}
spec:
  replicas: 3
  selector: {matchLabels: {app: serve}}
  template:
    metadata: {labels: {app: serve}}
    spec:
      nodeSelector: {scene: SCENE}
      containers:
        - {name: proxy, image: proxy}
        - name: model
          image: model
          resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 3000, nvidia.com/gpucores: 20}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  template:
    spec:
      schedulerName: hami-scheduler
      restartPolicy: Never
      nodeSelector: {scene: SCENE}
      containers:
        - name: main
          image: train
          resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 25}}`)

	job := s.awaitCount(v1.PodSucceeded, 1)[0]
	assert.Equal(t, "GPU-"+node+"-0,NVIDIA,4000,0:;", job.Annotations[standin.AllocatedAnnotation])
	for _, pod := range s.awaitCount(v1.PodRunning, 3) {
		assert.Equal(t, ";GPU-"+node+"-0,NVIDIA,3000,20:;", pod.Annotations[standin.AllocatedAnnotation])
		assert.Equal(t, node, pod.Annotations[standin.NodeAnnotation])
		assert.Equal(t, node, pod.Labels[standin.NodeAnnotation])
		assert.Equal(t, "success", pod.Annotations[standin.BindPhaseAnnotation])
		for _, key := range []string{standin.BindTimeAnnotation, "hami.io/vgpu-time"} {
			seconds, err := strconv.ParseInt(pod.Annotations[key], 10, 64)
			require.NoError(t, err)
			assert.WithinDuration(t, time.Now(), time.Unix(seconds, 0), time.Hour)
		}
	}
	s.awaitAllocated(allocatedMiB{bound: 9000}, node)
	assert.NotRegexp(t, `system:serviceaccount:.* cannot `, s.leader().Shim.Log(), "the chart's RBAC rules fall short")
}

func TestACardThatANodeAnnotationDisablesTakesNoMorePods(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(2)
	cards := []string{"GPU-" + node + "-0", "GPU-" + node + "-1"}
	require.Contains(t, s.run(s.sharingPod("resident", 1000)).Annotations[standin.AllocatedAnnotation], cards[0])

	s.kubectl("annotate", "node", node, "nvidia.com/nouse-gpuuuid="+cards[0])
	s.awaitCardState(node, 0, berthv1.DeviceInventory_STATE_DISABLED)
	assert.Contains(t, s.run(s.sharingPod("next", 12000)).Annotations[standin.AllocatedAnnotation], cards[1])
	s.create(s.sharingPod("last", 8000))
	s.awaitPending("last", "1 card is disabled")

	s.kubectl("annotate", "node", node, "nvidia.com/nouse-gpuuuid-")
	assert.Contains(t, s.awaitRunning("last").Annotations[standin.AllocatedAnnotation], cards[0])
}

func TestPodsThatHAMiPlacedKeepTheirRoom(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(1)
	s.run(placedByHAMi(s.sharingPod("adopted", 12000), node))
	s.awaitAllocated(allocatedMiB{bound: 12000}, node)

	s.create(s.sharingPod("large", 8000))
	s.awaitPending("large", "the most free is 4000")
	s.run(s.sharingPod("small", 4000))
}

func TestARebootedNodeServesAgainAndKeepsItsAllocations(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(2)
	s.run(s.sharingPod("survivor", 12000))
	healthy := s.node(node).Annotations[standin.RegisterAnnotation]

	s.kubectl("annotate", "--overwrite", "node", node, standin.RegisterAnnotation+"=[]")
	s.awaitInventory([]string{node}, func(c *assert.CollectT, inventory *berthv1.InventoryResponse) {
		assert.Empty(c, inventory.GetNodes()[0].GetDevices())
	})
	s.create(s.sharingPod("whole", cardMiB), s.sharingPod("rest", 4000))
	s.awaitPending("whole", ".")

	s.kubectl("annotate", "--overwrite", "node", node, standin.RegisterAnnotation+"="+healthy)
	s.awaitCount(v1.PodRunning, 3)
	s.awaitAllocated(allocatedMiB{bound: 2 * cardMiB}, node)
}

func TestAnUnansweredHandshakeMattersOnlyWithoutAllocatableCards(t *testing.T) {
	for _, hours := range []int{0, 8, -8} {
		t.Run(fmt.Sprintf("UTC%+d", hours), func(t *testing.T) {
			s := calmScene(t)
			asked := time.Now().Add(-10 * time.Minute).In(time.FixedZone("", hours*60*60))
			node := s.hamiNode("n", 1)
			node.Annotations[handshakeAnnotation] = "Requesting_" + asked.Format(time.DateTime)
			node.Status.Allocatable = fixture.Amounts{standin.GPUResource: "0"}.List()
			s.addNodes(node)
			s.create(s.sharingPod("a", 1000))
			s.awaitPending("a", "device plugin|advertise")

			s.kubectl("patch", "node", node.Name, "--subresource=status", "--patch", `{"status": {"allocatable": {"nvidia.com/gpu": "10"}}}`)
			s.awaitRunning("a")
		})
	}
}

func TestTheHandshakeIsWrittenOnlyOnNodesThatRegisterCards(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.plainNode("plain", 1), s.hamiNode("hami", 1))
	s.awaitHandshake(nodes[1])
	assert.NotContains(t, s.node(nodes[0]).Annotations, handshakeAnnotation)
}

func (s *scene) awaitHandshake(node string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		assert.Regexp(c, `^Requesting_\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$`, s.node(node).Annotations[handshakeAnnotation])
	})
}

func TestAMemoryQuotaBoundsTheSumOverCards(t *testing.T) {
	twoCards := fixture.Amounts{standin.GPUResource: "2", "nvidia.com/gpumem": "6000"}
	for _, limit := range []int64{10000, 0} {
		t.Run(fmt.Sprint("limit ", limit), func(t *testing.T) {
			s := calmScene(t)
			s.addHAMiNode(4)
			s.setMemoryQuota(limit)
			_, err := s.tryCreate(s.pod("denied", twoCards))
			require.ErrorContains(t, err, "quota")

			s.create(skipWebhook(s.pod("held", twoCards)))
			assert.Contains(t, s.awaitPending("held", "quota").Message, "12000")
			s.kubectl("delete", "resourcequota", "gpu")
			s.awaitRunning("held")
		})
	}
}

func TestMetricsHaveHAMisNamesLabelsAndUnits(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(1)
	s.setMemoryQuota(10000)
	s.run(s.pod("a", fixture.Amounts{standin.GPUResource: "1", "nvidia.com/gpumem": "4000", "nvidia.com/gpucores": "30"}))

	page, err := cluster.Get(t.Context(), s.leader().MetricsURL)
	require.NoError(t, err)
	card := `device_type="NVIDIA A100",device_uuid="GPU-` + node + `-0",node="` + node + `",zone="vGPU"} `
	container := `{container_index="0",device_uuid="GPU-` + node + `-0",namespace="` + s.name + `",node="` + node + `",pod="a",zone="vGPU"} `
	quota := `namespace="` + s.name + `",quota_name="nvidia.com/gpumem",zone="vGPU"} `
	for _, line := range []string{
		`hami_gpu_memory_limit_bytes{device_index="0",` + card + "1.6777216e+10",
		`hami_gpu_core_limit_ratio{device_index="0",` + card + "100",
		`hami_gpu_memory_allocated_bytes{device_cores="100",device_index="0",` + card + "4.194304e+09",
		`hami_gpu_core_allocated_ratio{device_index="0",` + card + "30",
		`hami_gpu_shared_count{device_index="0",` + card + "1",
		`hami_node_gpu_overview{device_cores="100",device_index="0",device_memory_limit="16000",` + card + "4.194304e+09",
		`hami_node_gpu_memory_allocated_ratio{device_index="0",` + card + "0.25",
		`hami_vgpu_memory_allocated_bytes` + container + "4.194304e+09",
		`hami_vgpu_core_allocated_ratio` + container + "30",
		`hami_resource_quota_used{limit="10000",` + quota + "4000",
		`hami_resource_quota_limit{` + quota + "10000",
	} {
		assert.Contains(t, page, line+"\n")
	}
}
