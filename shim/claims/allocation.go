// Package claims records the devices of a grant in the pod's ResourceClaims, and takes them back if the pod
// is not bound.
package claims

import (
	"fmt"
	"slices"
	"strings"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
)

// Allocation adds to the engine's choice of devices what drivers and controllers also read: configuration,
// tolerations and new share ids. The result is what kube-scheduler would write, less the timestamp.
func Allocation(claim *resourceapi.ResourceClaim, granted *berthv1.AllocationResult,
	class func(name string) (*resourceapi.DeviceClass, error),
) (*resourceapi.AllocationResult, error) {
	allocation, err := wire.Allocation(granted)
	if err != nil {
		return nil, err
	}
	met := map[string]metRequest{}
	for i := range allocation.Devices.Results {
		result := &allocation.Devices.Results[i]
		request, exists := findRequest(claim, result.Request)
		if !exists {
			return nil, fmt.Errorf("the claim has no request %q", result.Request)
		}
		met[request.parent] = request
		result.Tolerations = request.tolerations
		if result.ShareID != nil {
			result.ShareID = ptr.To(uuid.NewUUID())
		}
	}
	var inOrder []metRequest
	for _, request := range claim.Spec.Devices.Requests {
		if _, isMet := met[request.Name]; !isMet {
			return nil, fmt.Errorf("the grant has no device for the request %q", request.Name)
		}
		inOrder = append(inOrder, met[request.Name])
	}
	allocation.Devices.Config, err = configuration(claim, inOrder, class)
	return allocation, err
}

// A metRequest is a request that has devices, or the one of its alternatives that does.
type metRequest struct {
	// For an alternative, name is "parent/alternative". Otherwise the two are equal.
	parent, name string
	class        string
	tolerations  []resourceapi.DeviceToleration
}

func findRequest(claim *resourceapi.ResourceClaim, name string) (metRequest, bool) {
	parent, alternative, _ := strings.Cut(name, "/")
	for _, request := range claim.Spec.Devices.Requests {
		if request.Name != parent {
			continue
		}
		if exact := request.Exactly; exact != nil && alternative == "" {
			return metRequest{parent, name, exact.DeviceClassName, exact.Tolerations}, true
		}
		for _, sub := range request.FirstAvailable {
			if sub.Name == alternative {
				return metRequest{parent, name, sub.DeviceClassName, sub.Tolerations}, true
			}
		}
	}
	return metRequest{}, false
}

// configuration lists the entries of each class once, and then the claim's. Drivers let later ones win.
func configuration(claim *resourceapi.ResourceClaim, requests []metRequest,
	class func(name string) (*resourceapi.DeviceClass, error),
) (entries []resourceapi.DeviceAllocationConfiguration, _ error) {
	// An entry for no request is left out, and one for all of them names none.
	add := func(source resourceapi.AllocationConfigSource, names []string, config resourceapi.DeviceConfiguration) {
		isNamed := func(r metRequest) bool { return slices.Contains(names, r.parent) || slices.Contains(names, r.name) }
		if len(names) > 0 && !slices.ContainsFunc(requests, isNamed) {
			return
		}
		if !slices.ContainsFunc(requests, func(r metRequest) bool { return !isNamed(r) }) {
			names = nil
		}
		entries = append(entries, resourceapi.DeviceAllocationConfiguration{Source: source, Requests: names, DeviceConfiguration: config})
	}
	var classes []string
	users := map[string][]string{}
	for _, request := range requests {
		if users[request.class] == nil {
			classes = append(classes, request.class)
		}
		users[request.class] = append(users[request.class], request.name)
	}
	for _, name := range classes {
		found, err := class(name)
		if err != nil {
			return nil, err
		}
		for _, config := range found.Spec.Config {
			add(resourceapi.AllocationConfigSourceClass, users[name], config.DeviceConfiguration)
		}
	}
	for _, config := range claim.Spec.Devices.Config {
		add(resourceapi.AllocationConfigSourceClaim, config.Requests, config.DeviceConfiguration)
	}
	return entries, nil
}
