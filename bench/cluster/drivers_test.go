package cluster_test

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// The name of the template, of the pod's entry for it, and of its one request.
const gpu = "gpu"

type capacities = map[resourceapi.QualifiedName]resource.Quantity

// A driver makes the objects of one DRA driver, whose class has its name.
type driver struct {
	workload, name string
	podsPerCard    int
	// What a card has, and what a pod asks of it. A pod with no share takes a whole card.
	capacity, share capacities
}

var (
	wholeCards  = driver{workload: "whole", name: "gpu.nvidia.com", podsPerCard: 1, capacity: capacities{"memory": resource.MustParse("80Gi")}}
	sharedCards = driver{
		workload: "shares", name: "hami-core-gpu.project-hami.io", podsPerCard: 4,
		capacity: capacities{"memory": resource.MustParse("80Gi"), "cores": resource.MustParse("100")},
		share:    capacities{"memory": resource.MustParse("20Gi"), "cores": resource.MustParse("25")},
	}
)

type card struct {
	node  string
	index int
}

func (c card) name() string { return fmt.Sprint("gpu-", c.index) }

func (d driver) class() string {
	return fmt.Sprintf(`apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: %[1]s}
spec: {selectors: [{cel: {expression: "device.driver == '%[1]s' && device.attributes['%[1]s'].type == 'gpu'"}}]}`, d.name)
}

func (d driver) slice(node string) *resourceapi.ResourceSlice {
	slice := &resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: resourceapi.ResourceSliceSpec{
		Driver: d.name, NodeName: &node, Pool: resourceapi.ResourcePool{Name: node, Generation: 1, ResourceSliceCount: 1},
	}}
	for i := range cardsPerNode {
		device := resourceapi.Device{
			Name: card{node, i}.name(), Capacity: map[resourceapi.QualifiedName]resourceapi.DeviceCapacity{},
			Attributes: map[resourceapi.QualifiedName]resourceapi.DeviceAttribute{
				"type": {StringValue: new("gpu")}, "uuid": {StringValue: new(fmt.Sprint("GPU-", node, "-", i))},
				"productName": {StringValue: new("NVIDIA H100")}, "driverVersion": {VersionValue: new("580.65.6")},
				"resource.kubernetes.io/pcieRoot": {StringValue: new(fmt.Sprintf("pci0000:%02x", i/2*0x40))},
			},
		}
		for name, value := range d.capacity {
			device.Capacity[name] = resourceapi.DeviceCapacity{Value: value}
		}
		if d.share != nil {
			device.AllowMultipleAllocations = new(true)
		}
		slice.Spec.Devices = append(slice.Spec.Devices, device)
	}
	return slice
}

func (d driver) template() *resourceapi.ResourceClaimTemplate {
	request := &resourceapi.ExactDeviceRequest{DeviceClassName: d.name, Selectors: []resourceapi.DeviceSelector{{
		CEL: &resourceapi.CELDeviceSelector{Expression: fmt.Sprintf("device.attributes['%s'].productName == 'NVIDIA H100'", d.name)},
	}}}
	if d.share != nil {
		request.Capacity = &resourceapi.CapacityRequirements{Requests: d.share}
	}
	template := &resourceapi.ResourceClaimTemplate{ObjectMeta: metav1.ObjectMeta{Name: gpu}}
	template.SetGroupVersionKind(resourceapi.SchemeGroupVersion.WithKind("ResourceClaimTemplate"))
	template.Spec.Spec.Devices.Requests = []resourceapi.DeviceRequest{{Name: gpu, Exactly: request}}
	return template
}

// claimingPod has a claim from the template, under the pod's own name.
func claimingPod(name string) *v1.Pod {
	pod := sizedPod(name, "app", 0, 1000, 4096)
	pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: gpu, ResourceClaimTemplateName: new(gpu)}}
	pod.Spec.Containers[0].Resources.Claims = []v1.ResourceClaim{{Name: gpu}}
	pod.Status.ResourceClaimStatuses = []v1.PodResourceClaimStatus{{Name: gpu, ResourceClaimName: &name}}
	return pod
}

// claimsOf takes pods that have their uids.
func (d driver) claimsOf(pods []*v1.Pod) (claims []*resourceapi.ResourceClaim) {
	for _, pod := range pods {
		claims = append(claims, &resourceapi.ResourceClaim{Spec: d.template().Spec.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, Annotations: map[string]string{resourceapi.PodResourceClaimAnnotation: gpu},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(pod, v1.SchemeGroupVersion.WithKind("Pod"))},
		}})
	}
	return claims
}

// allocated is the status of a claim that has some cards of one node. If they are shared, it has so much of each.
func (d driver) allocated(pod *v1.Pod, consumed capacities, cards ...card) resourceapi.ResourceClaimStatus {
	allocation := &resourceapi.AllocationResult{AllocationTimestamp: new(metav1.Now()), NodeSelector: &v1.NodeSelector{
		NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchFields: nodesWith(metav1.ObjectNameField, cards[0].node).MatchExpressions}},
	}}
	for _, c := range cards {
		result := resourceapi.DeviceRequestAllocationResult{Request: gpu, Driver: d.name, Pool: c.node, Device: c.name()}
		if d.share != nil {
			result.ShareID, result.ConsumedCapacity = new(uuid.NewUUID()), consumed
		}
		allocation.Devices.Results = append(allocation.Devices.Results, result)
	}
	return resourceapi.ResourceClaimStatus{
		Allocation: allocation, ReservedFor: []resourceapi.ResourceClaimConsumerReference{{Resource: "pods", Name: pod.Name, UID: pod.UID}},
	}
}
