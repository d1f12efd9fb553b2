package hamimetrics

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/sets"
	corelisters "k8s.io/client-go/listers/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

const migAnnotation = "hami.io/vgpu-mig-allocations"

var migInstanceInfo = gauge("hami_node_gpu_mig_instance_info", "A MIG instance that the device plugin has created.", []string{
	"node", "device_uuid", "device_index",
	"mig_uuid", "profile", "gpu_instance_id", "compute_instance_id", "placement_start", "placement_size",
})

// A migInstance is an entry of the annotation. Its ids are absent until it has been created.
type migInstance struct {
	Card              string `json:"gpuUUID"`
	Profile           string
	Placement         struct{ Start, Size int32 }
	MigUUID           string
	GPUInstanceID     int32
	ComputeInstanceID int32
}

// migInstances exports each instance once, although containers that run in turn may share one.
func (s sink) migInstances(node string, card *berthv1.DeviceInventory, pods corelisters.PodLister) {
	created := sets.New[migInstance]()
	for _, resident := range card.GetResidents() {
		pod := kube.FindPod(pods, resident.GetPod())
		if pod == nil || !resident.GetBound() || pod.Annotations[migAnnotation] == "" {
			continue
		}
		var instances []migInstance
		if json.Unmarshal([]byte(pod.Annotations[migAnnotation]), &instances) != nil {
			continue // The engine reports it, and one pod must not fail the scrape.
		}
		for _, instance := range instances {
			if instance.Card == card.GetId() && instance.MigUUID != "" {
				created.Insert(instance)
			}
		}
	}
	for instance := range created {
		s.set(migInstanceInfo, 1, []string{node, card.GetId(), decimal(card.GetIndex())},
			instance.MigUUID, instance.Profile, decimal(instance.GPUInstanceID), decimal(instance.ComputeInstanceID),
			decimal(instance.Placement.Start), decimal(instance.Placement.Size))
	}
}
