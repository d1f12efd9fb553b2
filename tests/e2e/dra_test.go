package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// addDevices gives a node the devices of the scene's driver, each in YAML.
func (s *scene) addDevices(node string, devices ...string) {
	s.t.Helper()
	s.apply(strings.Replace(fmt.Sprintf(localDevice, node), "[{name: nic}]", "["+strings.Join(devices, ", ")+"]", 1))
}

func (s *scene) allocatedDevices() (devices []string) {
	s.t.Helper()
	claims, err := s.Client.ResourceV1().ResourceClaims(s.name).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	for _, claim := range claims.Items {
		if allocation := claim.Status.Allocation; allocation != nil {
			devices = append(devices, allocation.Devices.Results[0].Device)
		}
	}
	return devices
}

func TestABurstOfClaimsGetsNoDeviceTwice(t *testing.T) {
	const deviceCount, podCount = 24, 32
	s := calmScene(t)
	var devices []string
	for i := range deviceCount {
		devices = append(devices, fmt.Sprintf("{name: nic-%d}", i))
	}
	s.addDevices(s.addNodes(s.plainNode("n", 0))[0], devices...)
	s.apply(deviceClass)
	s.apply(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: nic},
  spec: {spec: {devices: {requests: [{name: nic, exactly: {deviceClassName: SCENE}}]}}}}`)
	var pods []*v1.Pod
	for i := range podCount {
		pod := s.pod(fmt.Sprint("p", i), nil)
		pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "nic", ResourceClaimTemplateName: ptr.To("nic")}}
		pods = append(pods, pod)
	}
	s.create(pods...)

	s.awaitCount(v1.PodRunning, deviceCount)
	for _, pod := range s.awaitCount(v1.PodPending, podCount-deviceCount) {
		s.awaitPending(pod.Name, "cannot allocate")
	}
	allocated := s.allocatedDevices()
	assert.Len(t, allocated, deviceCount)
	assert.Len(t, sets.New(allocated...), deviceCount)
}

func TestATaintedDeviceIsNotAllocated(t *testing.T) {
	s := calmScene(t)
	s.addDevices(s.addNodes(s.plainNode("n", 0))[0], "{name: broken, taints: [{key: example.com/fault, effect: NoSchedule}]}", "{name: sound}")
	s.apply(deviceClass)
	s.apply(fmt.Sprintf(deviceClaim, "nic"))
	pod := s.pod("a", nil)
	claimDevice(pod, "nic")
	s.run(pod)
	assert.Equal(t, []string{"sound"}, s.allocatedDevices())
}

func TestMembersDoNotCountOnTheSameShareOfADevice(t *testing.T) {
	const shared = "{name: %s, allowMultipleAllocations: true, capacity: {bandwidth: {value: 10}}}"
	s := calmScene(t)
	node := s.addNodes(s.plainNode("n", 2))[0]
	s.addDevices(node, fmt.Sprintf(shared, "first"))
	s.apply(deviceClass)
	gang := s.gang("g", 2)
	for _, member := range gang {
		s.apply(fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: %s}, spec: {devices: {requests: [
  {name: nic, exactly: {deviceClassName: SCENE, capacity: {requests: {bandwidth: 6}}}}]}}}`, member.Name))
		claimDevice(member, member.Name)
	}
	s.create(gang...)
	s.awaitPending("g1", "gang.*cannot allocate")
	assert.Empty(t, s.survivors())

	other := s.plainNode("other", 2)
	s.addDevices(other.Name, fmt.Sprintf(shared, "second"))
	s.addNodes(other)
	s.awaitAllRunning(gang)
	assert.ElementsMatch(t, []string{"first", "second"}, s.allocatedDevices())
}

// The class would bear on every scene, so this one has its cluster to itself.
func TestADeviceClassNamedAfterCardsDoesNotStrandSharingPods(t *testing.T) {
	s := newRoughScene(t)
	node := s.addHAMiNode(1)
	s.addDevices(node, "{name: nic}")
	s.apply(`{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: SCENE}, spec: {extendedResourceName: nvidia.com/gpu}}`)
	defer s.kubectl("delete", "deviceclass", s.name)
	// Once this runs, the scheduler has seen the class.
	s.apply(fmt.Sprintf(deviceClaim, "nic"))
	witness := s.pod("witness", nil)
	claimDevice(witness, "nic")
	s.run(witness)

	s.run(s.sharingPod("sharing", 4000))
}

func TestARefusedPodLosesItsNominatedNode(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(1)
	s.create(s.sharingPod("large", 2*cardMiB))
	s.awaitPending("large", ".")
	// As a leader leaves it that dies while it binds the pod's claims.
	s.kubectl("patch", "pod", "large", "--subresource=status", "--patch", `{"status": {"nominatedNodeName": "`+node+`"}}`)
	s.await("large", func(c *assert.CollectT, pod *v1.Pod) { assert.Empty(c, pod.Status.NominatedNodeName) })
}
