package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const ascend = "huawei.com/Ascend910B3"

var (
	nvidiaShare    = fixture.Amounts{standin.GPUResource: "1", "nvidia.com/gpumem": "1000"}
	ascendShare    = fixture.Amounts{ascend: "1", ascend + "-memory": "10000"}
	cambriconShare = fixture.Amounts{"cambricon.com/vmlu": "1", "cambricon.com/mlu.smlu.vmemory": "4", "cambricon.com/mlu.smlu.vcore": "10"}
	mthreadsShare  = fixture.Amounts{"mthreads.com/vgpu": "1", "mthreads.com/sgpu-memory": "32", "mthreads.com/sgpu-core": "8"}
)

func TestAnAscendRequestIsRoundedUpToATemplate(t *testing.T) {
	s := calmScene(t)
	node := s.addNodeWith(fixture.WithAscendCard)
	pod := s.pod("a", ascendShare)
	pod.Spec.SchedulerName = ""
	pod = s.run(pod)
	assert.EqualValues(t, 16384, pod.Spec.Containers[0].Resources.Limits.Name(ascend+"-memory", "").Value())
	assert.JSONEq(t, `[{"UUID": "NPU-`+node+`", "temp": "vir05_1c_16g", "memory": 16384}]`, pod.Annotations[ascend])
	s.awaitAllocated(allocatedMiB{bound: 16384}, node)
	s.awaitUnlocked(node)
}

func TestMooreThreadsPodsTakeNoLockAndFollowTheNodesCapacity(t *testing.T) {
	s := calmScene(t)
	node := s.addNodeWith(fixture.WithMthreadsCards)
	s.runBurst(3, mthreadsShare)
	assert.NotContains(t, s.node(node).Annotations, standin.LockAnnotation, "no plugin would release it")

	s.create(s.pod("pair", fixture.Amounts{"mthreads.com/vgpu": "2"}))
	s.awaitPending("pair", ".")
	const fourCards = `{"mthreads.com/sgpu-core": "64", "mthreads.com/sgpu-memory": "384"}`
	s.kubectl("patch", "node", node, "--subresource=status", "--patch", `{"status": {"allocatable": `+fourCards+`}}`)
	s.requireStaysUnbound("pair", quietTime)
	s.kubectl("patch", "node", node, "--subresource=status", "--patch", `{"status": {"capacity": `+fourCards+`}}`)
	pair := s.awaitRunning("pair")
	assert.Equal(t, "2,3", pair.Annotations["mthreads.com/gpu-index"])
	assert.Equal(t, "2", pair.Annotations["mthreads.com/request-gpu-num"])
}

func TestCambriconsLockAdmitsOnePodAtATime(t *testing.T) {
	s := calmScene(t)
	node := s.addNodeWith(fixture.WithCambriconCard)
	s.StandIn.Pause(node)
	s.create(s.pod("first", cambriconShare))
	s.awaitAllocated(allocatedMiB{bound: 1024}, node)
	locks := s.node(node).Annotations
	taken, err := time.Parse(time.RFC3339, locks[standin.CambriconLockAnnotation])
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), taken, time.Minute)
	assert.NotContains(t, locks, standin.LockAnnotation)

	s.create(s.pod("second", cambriconShare))
	s.awaitAllocated(allocatedMiB{bound: 1024, granted: 1024}, node)
	s.requireStaysUnbound("second", quietTime)
	s.StandIn.Resume(node)
	assert.Equal(t, "0_10_4", s.runBurst(5, cambriconShare).Annotations["CAMBRICON_DSMLU_PROFILE"])
	s.awaitRunning("second")
	assert.NotContains(t, s.node(node).Annotations, standin.CambriconLockAnnotation)
}

func TestVolcanosVGPUPodsGetVolcanosRecords(t *testing.T) {
	s := calmScene(t)
	node := s.addNodeWith(fixture.WithVolcanoCard)
	pod := s.runBurst(5, fixture.Amounts{"volcano.sh/vgpu-number": "1", "volcano.sh/vgpu-memory": "3000", "volcano.sh/vgpu-cores": "20"})
	assert.Equal(t, "GPU-"+node+"-0,NVIDIA,3000,20:", pod.Annotations["volcano.sh/vgpu-ids-new"])
	assert.Equal(t, "success", pod.Annotations["volcano.sh/bind-phase"])
	s.awaitAllocated(allocatedMiB{bound: 5 * 3000}, node)
}

func TestAVendorThatTheStandInDoesNotCheckRunsToo(t *testing.T) {
	s := calmScene(t)
	node := s.addNodeWith(func(node *v1.Node) *v1.Node {
		node.Annotations["hami.io/node-amd-register"] = `[{"id":"amd-0","count":4,"devmem":196608,"devcore":304,"type":"AMD MI300X","health":true}]`
		return node
	})
	s.runBurst(2, fixture.Amounts{"amd.com/gpu": "1", "amd.com/gpumem": "1000", "amd.com/gpucores": "25"})
	s.awaitMetric(`hami_gpu_core_allocated_ratio\{.*node="` + node + `".*\} 50\n`)
}

func TestNoPodIsBoundBetweenTheTwoPluginsOfAnother(t *testing.T) {
	for name, next := range map[string]fixture.Amounts{"with the lock": nvidiaShare, "without a lock": mthreadsShare} {
		t.Run(name, func(t *testing.T) {
			s := calmScene(t)
			node := s.addNodeWith(withNVIDIACard, fixture.WithAscendCard, fixture.WithMthreadsCards)
			both := s.nvidiaPodWith("both", ascendShare)
			both.Annotations[standin.PluginGapAnnotation] = "1h"
			s.create(both)
			s.awaitAllocated(allocatedMiB{bound: 1000 + 16384}, node)
			s.awaitUnlocked(node)

			// Its name comes first in the list that a plugin searches when there is no lock.
			s.create(s.pod("a", next))
			s.awaitGrant(node)
			s.requireStaysUnbound("a", quietTime)
			s.kubectl("annotate", "pod", "both", standin.PluginGapAnnotation+"-")
			s.awaitRunning("both")
			s.awaitRunning("a")
		})
	}
}

func TestIfEitherPluginFailsBothVendorsAreReleased(t *testing.T) {
	for name, test := range map[string]struct {
		other   fixture.Amounts
		failing string
	}{
		"the first":                     {ascendShare, string(standin.GPUResource)},
		"the second":                    {ascendShare, ascend},
		"the first, before Cambricon's": {cambriconShare, string(standin.GPUResource)},
	} {
		t.Run(name, func(t *testing.T) {
			s := calmScene(t)
			node := s.addNodeWith(withNVIDIACard, fixture.WithAscendCard, fixture.WithCambriconCard)
			failing := s.nvidiaPodWith("failing", test.other)
			failing.Annotations[standin.FailingPluginAnnotation] = test.failing
			s.create(failing)
			s.awaitCount(v1.PodFailed, 1)
			s.awaitAllocated(allocatedMiB{}, node)

			start := time.Now()
			s.run(s.nvidiaPodWith("next", test.other))
			assert.Less(t, time.Since(start), time.Minute, "it waited for a lock to expire")
		})
	}
}
