package wire

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	resourceapi "k8s.io/api/resource/v1"

	"berth.dev/berth/shim/gen/berthv1"
)

// DeviceClass returns what the engine reads of a device class.
func DeviceClass(class *resourceapi.DeviceClass) (*berthv1.DeviceClass, error) {
	return transcode(class, &berthv1.DeviceClass{})
}

// TaintRule returns what the engine reads of a DeviceTaintRule.
func TaintRule(rule *resourceapi.DeviceTaintRule) (*berthv1.DeviceTaintRule, error) {
	return transcode(rule, &berthv1.DeviceTaintRule{})
}

// Slice returns what the engine reads of a ResourceSlice.
func Slice(slice *resourceapi.ResourceSlice) (*berthv1.ResourceSlice, error) {
	return transcode(slice, &berthv1.ResourceSlice{})
}

// ClaimTemplate returns what the engine reads of a ResourceClaimTemplate.
func ClaimTemplate(template *resourceapi.ResourceClaimTemplate) (*berthv1.ResourceClaimTemplate, error) {
	return transcode(template, &berthv1.ResourceClaimTemplate{})
}

// ResourceClaim returns what the engine reads of a ResourceClaim.
func ResourceClaim(claim *resourceapi.ResourceClaim) (*berthv1.ResourceClaim, error) {
	return transcode(claim, &berthv1.ResourceClaim{})
}

// Allocation returns the engine's choice of devices as Kubernetes' type.
func Allocation(allocation *berthv1.AllocationResult) (*resourceapi.AllocationResult, error) {
	return transcodeBack(allocation, &resourceapi.AllocationResult{})
}

// ClaimSpec returns a claim that the engine made up as Kubernetes' type.
func ClaimSpec(spec *berthv1.ResourceClaimSpec) (*resourceapi.ResourceClaimSpec, error) {
	return transcodeBack(spec, &resourceapi.ResourceClaimSpec{})
}

func transcodeBack[O interface{ Unmarshal([]byte) error }](message proto.Message, object O) (O, error) {
	encoded, err := proto.Marshal(message)
	if err == nil {
		err = object.Unmarshal(encoded)
	}
	if err != nil {
		return object, fmt.Errorf("converting the engine's %T: %w", message, err)
	}
	return object, nil
}
