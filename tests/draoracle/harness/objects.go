package harness

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

const schedulerName = "berth"

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Short names for the maps of a device.
type (
	Attributes = map[resourcev1.QualifiedName]resourcev1.DeviceAttribute
	Capacities = map[resourcev1.QualifiedName]resourcev1.DeviceCapacity
	Amounts    = map[resourcev1.QualifiedName]resource.Quantity
	Counters   = map[string]resourcev1.Counter
)

// Amount parses a quantity from a number or a string.
func Amount(value any) resource.Quantity { return resource.MustParse(fmt.Sprint(value)) }

// Text returns a string attribute.
func Text(value string) resourcev1.DeviceAttribute {
	return resourcev1.DeviceAttribute{StringValue: &value}
}

// Node returns a node with room for any number of small pods.
func Node(name string) *v1.Node {
	return &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1.NodeStatus{Allocatable: v1.ResourceList{
		v1.ResourceCPU: Amount(1000), v1.ResourceMemory: Amount("4Ti"), v1.ResourcePods: Amount(10_000),
	}}}
}

// Pod returns a small pod that names the claims.
func Pod(name string, claims ...*resourcev1.ResourceClaim) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: namespaced("pod", name), Spec: v1.PodSpec{SchedulerName: schedulerName, Containers: []v1.Container{{
		Name: "main", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: Amount("100m")}},
	}}}}
	for _, claim := range claims {
		pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, v1.PodResourceClaim{Name: claim.Name, ResourceClaimName: &claim.Name})
		pod.Spec.Containers[0].Resources.Claims = append(pod.Spec.Containers[0].Resources.Claims, v1.ResourceClaim{Name: claim.Name})
	}
	return pod
}

// Claim returns a claim with no allocation.
func Claim(name string, requests ...resourcev1.DeviceRequest) *resourcev1.ResourceClaim {
	return &resourcev1.ResourceClaim{ObjectMeta: namespaced("claim", name), Spec: resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: requests}}}
}

// Request asks for a number of devices of a class.
func Request(name, class string, count int, expressions ...string) resourcev1.DeviceRequest {
	return resourcev1.DeviceRequest{Name: name, Exactly: &resourcev1.ExactDeviceRequest{
		DeviceClassName: class, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: int64(count), Selectors: Selectors(expressions...),
	}}
}

// Class returns a class of those devices of a driver that pass the expressions.
func Class(name, driver string, expressions ...string) *resourcev1.DeviceClass {
	selectors := append(Selectors("device.driver == '"+driver+"'"), Selectors(expressions...)...)
	return &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: resourcev1.DeviceClassSpec{Selectors: selectors}}
}

// Selectors returns one for each expression.
func Selectors(expressions ...string) (selectors []resourcev1.DeviceSelector) {
	for _, expression := range expressions {
		selectors = append(selectors, resourcev1.DeviceSelector{CEL: &resourcev1.CELDeviceSelector{Expression: expression}})
	}
	return selectors
}

// Pool returns the slices of a complete pool. It gives each spec the driver and the pool.
func Pool(driver, name string, generation int64, specs ...resourcev1.ResourceSliceSpec) (pool []*resourcev1.ResourceSlice) {
	for i, spec := range specs {
		spec.Driver, spec.Pool = driver, resourcev1.ResourcePool{Name: name, Generation: generation, ResourceSliceCount: int64(len(specs))}
		pool = append(pool, &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-%s-%d", name, driver, i)}, Spec: spec})
	}
	return pool
}

// Objects forgets the type of each.
func Objects[T Object](typed ...T) (objects []Object) {
	for _, object := range typed {
		objects = append(objects, object)
	}
	return objects
}

func namespaced(kind, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, UID: types.UID(kind + "-" + name)}
}
