package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/blang/semver/v4"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/dynamic-resource-allocation/cel"

	"berth.dev/berth/shim/gen/berthv1"
)

// deviceOf converts a device for Kubernetes' library. Names are taken in order, so that a device
// with several faults always gives the same message.
func deviceOf(subject *berthv1.SelectorSubject) (cel.Device, error) {
	attributes, capacities := subject.GetDevice().GetAttributes(), subject.GetDevice().GetCapacity()
	device := cel.Device{
		Driver:                   subject.GetDriver(),
		AllowMultipleAllocations: new(subject.GetDevice().GetAllowMultipleAllocations()),
		Attributes:               make(map[resourcev1.QualifiedName]resourcev1.DeviceAttribute, len(attributes)),
		Capacity:                 make(map[resourcev1.QualifiedName]resourcev1.DeviceCapacity, len(capacities)),
	}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		var attribute resourcev1.DeviceAttribute
		switch value := attributes[name].GetValue().(type) {
		case *berthv1.DeviceAttribute_Int:
			attribute.IntValue = &value.Int
		case *berthv1.DeviceAttribute_Bool:
			attribute.BoolValue = &value.Bool
		case *berthv1.DeviceAttribute_String_:
			attribute.StringValue = &value.String_
		case *berthv1.DeviceAttribute_Version:
			if _, err := semver.Parse(value.Version); err != nil {
				return device, fmt.Errorf("attribute %s is %q, which is not a version such as 1.2.3", name, value.Version)
			}
			attribute.VersionValue = &value.Version
		default:
			continue // A list, which must not spoil the selectors that read other attributes.
		}
		device.Attributes[resourcev1.QualifiedName(name)] = attribute
	}
	for _, name := range slices.Sorted(maps.Keys(capacities)) {
		text := capacities[name].GetValue().GetValue()
		amount, err := resource.ParseQuantity(text)
		if err != nil {
			return device, fmt.Errorf("capacity %s is %q, which is not a quantity such as 80Gi", name, text)
		}
		device.Capacity[resourcev1.QualifiedName(name)] = resourcev1.DeviceCapacity{Value: amount}
	}
	return device, nil
}
