package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.dev/berth/shim/plugin"
	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
)

// The engine's reason when a node's devices are all taken.
const devicesInUse = "short of devices"

func selecting(expression string) string {
	return fmt.Sprintf(`{requests: [{name: nic, exactly: {deviceClassName: SCENE, selectors: [{cel: {expression: %q}}]}}]}`, expression)
}

// classOfDriver is a class named SCENE-suffix, with more fields of its spec in YAML.
func classOfDriver(suffix, driver, more string) string {
	return fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: SCENE-%s},
  spec: {selectors: [{cel: {expression: "device.driver == '%s'"}}], %s}}`, suffix, driver, more)
}

func TestABurstOfClaimsGetsNoDeviceTwice(t *testing.T) {
	const deviceCount, podCount = 24, 32
	s := calmScene(t)
	s.addDevices(s.addNodes(s.plainNode("n", 0))[0], numberedDevices(deviceCount)...)
	s.addClassAndTemplate()
	var pods []*v1.Pod
	for i := range podCount {
		pods = append(pods, claiming(s.pod(fmt.Sprint("p", i), nil), "nic"))
	}
	s.create(pods...)

	running := s.awaitCount(v1.PodRunning, deviceCount)
	for _, pod := range s.awaitCount(v1.PodPending, podCount-deviceCount) {
		s.awaitPending(pod.Name, devicesInUse)
	}
	allocated := s.allocatedDevices(t)
	assert.Len(t, allocated, deviceCount)
	assert.Len(t, sets.New(allocated...), deviceCount)

	for _, pod := range running[:podCount-deviceCount] {
		s.delete(pod.Name)
	}
	s.awaitCount(v1.PodPending, 0)
}

func TestASelectorChoosesTheDeviceAndABadOneStopsOnlyItsOwnPod(t *testing.T) {
	s := calmScene(t)
	node := s.addNodes(s.plainNode("n", 0))[0]
	s.applyAll(deviceClass,
		localPool(sceneDriver, node, "{name: slow, attributes: {speed: {int: 100}}}", "{name: fast, attributes: {speed: {int: 400}}}"),
		claimTemplate("fast", selecting("device.attributes['SCENE.example.com'].speed > 200")),
		claimTemplate("typo", selecting("device.attributes['SCENE.example.com'].sped > 200")))
	s.create(claiming(s.pod("typo", nil), "typo"))
	s.awaitPending("typo", "no such key: sped")

	s.run(claiming(s.pod("fast", nil), "fast"))
	assert.Equal(t, []string{"fast"}, s.allocatedDevices(t))
}

func TestAPodSaysThatItsTemplateIsMissingAndRunsOnceItComes(t *testing.T) {
	s := calmScene(t)
	s.addDevices(s.addNodes(s.plainNode("n", 0))[0], "{name: nic}")
	s.create(claiming(s.pod("a", nil), "nic"))
	s.awaitPending("a", "ResourceClaimTemplate .*/nic does not exist")
	s.addClassAndTemplate()
	s.awaitRunning("a")
}

func TestATaintedDeviceIsNotAllocatedUntilTheRuleGoes(t *testing.T) {
	s := calmScene(t)
	s.apply(`{apiVersion: resource.k8s.io/v1, kind: DeviceTaintRule, metadata: {name: SCENE}, spec: {
  deviceSelector: {driver: SCENE.example.com, device: serviced}, taint: {key: example.com/service, effect: NoSchedule}}}`)
	s.addDevices(s.addNodes(s.plainNode("n", 0))[0],
		"{name: broken, taints: [{key: example.com/fault, effect: NoSchedule}]}", "{name: serviced}", "{name: sound}")
	s.addClassAndTemplate()
	s.run(claiming(s.pod("a", nil), "nic"))
	s.create(claiming(s.pod("b", nil), "nic"))
	s.awaitPending("b", "taint|"+devicesInUse)
	assert.Equal(t, []string{"sound"}, s.allocatedDevices(t))

	s.kubectl("delete", "devicetaintrule", s.name)
	assert.Equal(t, "serviced", s.allocationOf(s.awaitRunning("b")).Results[0].Device)
}

func TestHAMisDriverFindsItsShareAndItsConfigurationInTheClaim(t *testing.T) {
	const driver = "hami-core-gpu.project-hami.io"
	s := calmScene(t)
	config := func(origin string) string {
		return fmt.Sprintf("config: [{opaque: {driver: %s, parameters: {from: %s}}}]", driver, origin)
	}
	s.applyAll(classOfDriver("hami", driver, config("class")),
		localPool(driver, s.addNodes(s.plainNode("n", 0))[0], `{name: hami-gpu-0, allowMultipleAllocations: true,
  attributes: {uuid: {string: GPU-SCENE}}, capacity: {
  cores: {value: "100", requestPolicy: {default: "100", validRange: {min: "0", max: "100", step: "1"}}},
  memory: {value: 24Gi, requestPolicy: {default: 24Gi, validRange: {min: 1Mi, max: 24Gi, step: 1Mi}}}}}`),
		claimTemplate("share", `{requests: [{name: gpu, exactly: {deviceClassName: SCENE-hami, capacity: {requests: {cores: "30", memory: 10G}}}}], `+
			config("claim")+"}"))

	shares := sets.New[types.UID]()
	for _, name := range []string{"a", "b"} {
		got := s.allocationOf(s.run(claiming(s.pod(name, nil), "share")))
		require.Len(t, got.Results, 1)
		shares.Insert(*got.Results[0].ShareID)
		// The driver looks these names up as they are spelt here.
		consumed := got.Results[0].ConsumedCapacity
		assert.Len(t, consumed, 2)
		assert.Zero(t, resource.NewQuantity(30, resource.DecimalSI).Cmp(consumed["cores"]))
		assert.Zero(t, resource.NewQuantity(9537<<20, resource.BinarySI).Cmp(consumed["memory"]), "10G, rounded up to a step")
		require.Len(t, got.Config, 2)
		assert.JSONEq(t, `{"from": "class"}`, string(got.Config[0].Opaque.Parameters.Raw))
		assert.JSONEq(t, `{"from": "claim"}`, string(got.Config[1].Opaque.Parameters.Raw))
	}
	assert.Len(t, shares, 2)
	page, err := cluster.Get(t.Context(), s.leader().MetricsURL)
	require.NoError(t, err)
	assert.Regexp(t, `hami_gpu_core_allocated_ratio\{.*device_uuid="GPU-`+s.name+`".*\} 60\n`, page)
	assert.Regexp(t, `hami_vgpu_core_allocated_ratio\{.*namespace="`+s.name+`".*pod="a".*\} 30\n`, page)

	s.create(claiming(s.pod("c", nil), "share"))
	s.awaitPending("c", "needs 9537 MiB")
	s.delete("a")
	s.awaitRunning("c")
}

func TestASharedClaimKeepsItsDeviceUntilItsLastPodHasGone(t *testing.T) {
	s := calmScene(t)
	node := s.addNodes(s.plainNode("n", 0), s.plainNode("bare", 0))[0]
	s.applyAll(deviceClass, fmt.Sprintf(localDevice, node), fmt.Sprintf(deviceClaim, "shared"), claimTemplate("nic", oneDevice))
	users := []*v1.Pod{s.podWithClaim("p", "shared"), s.podWithClaim("q", "shared")}
	s.create(users...)
	assert.Equal(t, []string{node, node}, s.awaitAllRunning(users))

	s.delete("p")
	s.eventually(func(c *assert.CollectT) { assert.Len(c, s.claim(c, "shared").Status.ReservedFor, 1) })
	s.create(claiming(s.pod("next", nil), "nic"))
	s.awaitPending("next", devicesInUse)
	s.delete("q")
	s.awaitRunning("next")
	assert.Nil(t, s.claim(t, "shared").Status.Allocation)
}

// The class would bear on every scene, so this one has its cluster to itself.
func TestALimitOnCardsIsServedByDRAOrByADevicePluginAsEachNodeHasThem(t *testing.T) {
	s := newRoughScene(t)
	nodes := s.addNodes(s.plainNode("dra", 0), s.hamiNode("hami", 1))
	s.applyAll(classOfDriver("gpu", "gpu.nvidia.com", "extendedResourceName: nvidia.com/gpu"), localPool("gpu.nvidia.com", nodes[0],
		"{name: gpu-0, capacity: {memory: {value: 80Gi}}}", "{name: gpu-1, capacity: {memory: {value: 80Gi}}}"))
	defer s.kubectl("delete", "deviceclass", s.name+"-gpu")

	pod := s.run(s.wholeCardPod("whole", 2))
	assert.Equal(t, nodes[0], pod.Spec.NodeName)
	status := pod.Status.ExtendedResourceClaimStatus
	require.NotNil(t, status)
	assert.Equal(t, []v1.ContainerExtendedResourceRequest{
		{ContainerName: "main", ResourceName: "nvidia.com/gpu", RequestName: "container-0-request-0"},
	}, status.RequestMappings)
	assert.Equal(t, "true", s.claim(t, status.ResourceClaimName).Annotations[resourceapi.ExtendedResourceClaimAnnotation])
	assert.ElementsMatch(t, []string{"gpu-0", "gpu-1"}, s.allocatedDevices(t))

	pod = s.run(s.sharingPod("sharing", 4000))
	assert.Equal(t, nodes[1], pod.Spec.NodeName)
	assert.Nil(t, pod.Status.ExtendedResourceClaimStatus)

	s.delete("whole")
	s.eventually(func(c *assert.CollectT) { assert.Empty(c, s.claims(c)) })
}

func TestAPodIsBoundOnlyOnceItsDeviceIsAttached(t *testing.T) {
	s := calmScene(t)
	s.addDevices(s.addNodes(s.plainNode("n", 0))[0], "{name: nic, bindingConditions: [Attached], bindingFailureConditions: [Failed]}")
	s.applyAll(deviceClass, fmt.Sprintf(deviceClaim, "c"))
	s.create(s.podWithClaim("a", "c"))
	report := func(condition string) {
		s.eventually(func(c *assert.CollectT) {
			status := s.claim(c, "c").Status
			assert.NotNil(c, status.Allocation)
			assert.Empty(c, status.Devices)
		})
		s.requireStaysUnbound("a", quietTime)
		s.kubectl("patch", "resourceclaim", "c", "--subresource=status", "--type=merge", "--patch", fmt.Sprintf(`{"status": {"devices": [
  {"driver": "%[1]s.example.com", "pool": "%[1]s-n", "device": "nic", "conditions": [
    {"type": %[2]q, "status": "True", "reason": "Test", "message": "the fabric says so", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}]}}`, s.name, condition))
	}
	report("Failed")
	s.awaitPending("a", "device nic reports Failed: the fabric says so")
	report("Attached")
	s.awaitRunning("a")
}

func TestAPreemptorWaitsUntilItsVictimsClaimIsCleared(t *testing.T) {
	s := newRoughScene(t)
	node := s.addNodes(s.plainNode("n", 0))[0]
	s.applyAll(deviceClass, fmt.Sprintf(localDevice, node), claimTemplate("nic", oneDevice), fmt.Sprintf(deviceClaim, "urgent"))
	s.run(claiming(s.pod("victim", nil), "nic"))
	whileFrozen(func() {
		s.create(s.urgent(s.podWithClaim("urgent", "urgent")))
		s.awaitEvents("victim", "Preempted")
		s.awaitCount(v1.PodRunning, 0)
		s.awaitCount(v1.PodFailed, 0)
		s.requireStaysUnbound("urgent", quietTime)
		s.awaitReason("urgent", plugin.ReasonHeld)
		assert.Nil(t, s.claim(t, "urgent").Status.Allocation)
	}, s.ControllerManager)
	s.awaitRunning("urgent")
	assert.Equal(t, []string{"nic"}, s.allocatedDevices(t))
}

func TestMembersDoNotCountOnTheSameShareOfADevice(t *testing.T) {
	const shared = "{name: %s, allowMultipleAllocations: true, capacity: {bandwidth: {value: 10}}}"
	s := calmScene(t)
	s.addDevices(s.addNodes(s.plainNode("n", 2))[0], fmt.Sprintf(shared, "first"))
	s.applyAll(deviceClass, claimTemplate("share", `{requests: [{name: nic, exactly: {deviceClassName: SCENE, capacity: {requests: {bandwidth: 6}}}}]}`))
	gang := s.gang("g", 2)
	for _, member := range gang {
		claiming(member, "share")
	}
	s.create(gang...)
	s.awaitPending("g1", "gang.*"+devicesInUse)
	assert.Empty(t, s.allocatedDevices(t))

	other := s.plainNode("other", 2)
	s.addDevices(other.Name, fmt.Sprintf(shared, "second"))
	s.addNodes(other)
	s.awaitAllRunning(gang)
	assert.ElementsMatch(t, []string{"first", "second"}, s.allocatedDevices(t))
}

func TestAGangWithAComputeDomainTakesAChannelOnEachNodeOfOneClique(t *testing.T) {
	const clique, channels, size = "nvidia.com/gpu.clique", "compute-domain.nvidia.com", 3
	s := calmScene(t)
	manifests := []string{
		classOfDriver("gpu", "gpu.nvidia.com", ""), classOfDriver("channel", channels, ""),
		claimTemplate("gpu", "{requests: [{name: gpu, exactly: {deviceClassName: SCENE-gpu}}]}"),
		claimTemplate("channel", `{requests: [{name: channel, exactly: {deviceClassName: SCENE-channel}}],
  config: [{requests: [channel], opaque: {driver: `+channels+`, parameters: {domainID: d}}}]}`),
	}
	// The first clique has cards enough, but too few channels.
	var nodes []*v1.Node
	for i, rack := range []string{"small", "small", "large", "large", "large"} {
		node := fixture.Node(fmt.Sprint(s.name, "-n", i), nil)
		node.Labels[clique] = s.name + rack
		nodes = append(nodes, node)
		manifests = append(manifests, localPool(channels, node.Name, "{name: channel-0}"), localPool("gpu.nvidia.com", node.Name, "{name: gpu-0}", "{name: gpu-1}"))
	}
	s.applyAll(manifests...)
	names := s.addNodes(nodes...)
	assert.ElementsMatch(t, names[2:], s.runGang(size, func(member *v1.Pod) {
		member.Spec.Containers[0].Resources.Limits = nil
		claiming(member, "channel", "gpu").Annotations["kueue.x-k8s.io/podset-required-topology"] = clique
	}))
	config := s.allocationOf(s.awaitRunning("g0")).Config
	require.Len(t, config, 1)
	assert.JSONEq(t, `{"domainID": "d"}`, string(config[0].Opaque.Parameters.Raw))
}
