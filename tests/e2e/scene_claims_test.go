package e2e

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/cluster/fixture"
)

const (
	sceneDriver = "SCENE.example.com"
	// Every device is of this class.
	deviceClass = `{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: SCENE}, spec: {extendedResourceName: SCENE.example.com/nic}}`
	oneDevice   = `{requests: [{name: nic, exactly: {deviceClassName: SCENE}}]}`
	deviceClaim = `{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: %s}, spec: {devices: ` + oneDevice + `}}`
)

// localDevice takes a node's name.
var localDevice = localPool(sceneDriver, "%[1]s", "{name: nic}")

// localPool is a slice with a node's devices, each in YAML.
func localPool(driver, node string, devices ...string) string {
	return fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: %[2]s.%[1]s}, spec: {driver: %[1]s,
  nodeName: %[2]s, pool: {name: %[2]s, generation: 1, resourceSliceCount: 1}, devices: [%[3]s]}}`, driver, node, strings.Join(devices, ", "))
}

func numberedDevices(count int) (devices []string) {
	for i := range count {
		devices = append(devices, fmt.Sprintf("{name: nic-%d}", i))
	}
	return devices
}

func (s *scene) addDevices(node string, devices ...string) {
	s.t.Helper()
	s.apply(localPool(sceneDriver, node, devices...))
}

// claimTemplate takes the claim's spec.devices in YAML.
func claimTemplate(name, devices string) string {
	return fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: %s}, spec: {spec: {devices: %s}}}`, name, devices)
}

func (s *scene) applyAll(manifests ...string) {
	s.t.Helper()
	s.apply("---\n" + strings.Join(manifests, "\n---\n"))
}

// addClassAndTemplate adds the scene's class, and a template "nic" for one device.
func (s *scene) addClassAndTemplate() {
	s.t.Helper()
	s.applyAll(deviceClass, claimTemplate("nic", oneDevice))
}

// extendedResource asks for devices of the scene's class without a claim.
func (s *scene) extendedResource(count int) fixture.Amounts {
	return fixture.Amounts{v1.ResourceName(s.name + ".example.com/nic"): fmt.Sprint(count)}
}

// claiming gives a pod a claim from each template.
func claiming(pod *v1.Pod, templates ...string) *v1.Pod {
	for _, name := range templates {
		pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, v1.PodResourceClaim{Name: name, ResourceClaimTemplateName: &name})
	}
	return pod
}

func claimDevice(pod *v1.Pod, claim string) {
	pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "nic", ResourceClaimName: &claim}}
}

func (s *scene) podWithClaim(name, claim string) *v1.Pod {
	pod := s.pod(name, nil)
	claimDevice(pod, claim)
	return pod
}

func (s *scene) claims(t require.TestingT) []resourceapi.ResourceClaim {
	list, err := s.Client.ResourceV1().ResourceClaims(s.name).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return list.Items
}

func (s *scene) claim(t require.TestingT, name string) *resourceapi.ResourceClaim {
	claim, err := s.Client.ResourceV1().ResourceClaims(s.name).Get(s.t.Context(), name, metav1.GetOptions{})
	require.NoError(t, err)
	return claim
}

// allocationOf returns the devices of a bound pod's first claim.
func (s *scene) allocationOf(pod *v1.Pod) resourceapi.DeviceAllocationResult {
	s.t.Helper()
	for name := range resourceclaim.PodClaims(pod) {
		return s.claim(s.t, name).Status.Allocation.Devices
	}
	require.FailNow(s.t, "the pod has no claim", pod.Name)
	return resourceapi.DeviceAllocationResult{}
}

func (s *scene) allocatedDevices(t require.TestingT) (devices []string) {
	for _, claim := range s.claims(t) {
		if allocation := claim.Status.Allocation; allocation != nil {
			for _, result := range allocation.Devices.Results {
				devices = append(devices, result.Device)
			}
		}
	}
	return devices
}

func (s *scene) awaitAllocatedDevices(want ...string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) { assert.ElementsMatch(c, want, s.allocatedDevices(c)) })
}

// awaitOnlyBoundPodsHaveDevices looks at both the claims and the engine. Each claim must be for one device.
func (s *scene) awaitOnlyBoundPodsHaveDevices(nodes ...string) {
	s.t.Helper()
	s.awaitInventory(nodes, func(c *assert.CollectT, inventory *berthv1.InventoryResponse) {
		bound, err := s.pods.List(s.t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName!="})
		require.NoError(c, err)
		needed, allocated, inUse := sets.New[string](), sets.New[string](), 0
		for _, pod := range bound.Items {
			for name := range resourceclaim.PodClaims(&pod) {
				needed.Insert(name)
			}
		}
		for _, claim := range s.claims(c) {
			if claim.Status.Allocation != nil {
				allocated.Insert(claim.Name)
			}
		}
		assert.Equal(c, needed, allocated)
		for _, node := range inventory.GetNodes() {
			for _, driver := range node.GetOtherDevices() {
				inUse += int(driver.GetInUse())
			}
		}
		assert.Equal(c, len(needed), inUse)
	})
}
