package review

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// A view is the cluster as it would be after a proposal. It has its own snapshot, so reviews share
// nothing with kube-scheduler's scheduling cycles but the lock of its cache.
type view struct {
	*schedulercache.Snapshot
	cache schedulercache.Cache
	// The snapshot's edited nodes, each with a copy from before its first edit.
	originals map[*framework.NodeInfo]*framework.NodeInfo
}

func newView(cache schedulercache.Cache) *view {
	return &view{schedulercache.NewEmptySnapshot(), cache, map[*framework.NodeInfo]*framework.NodeInfo{}}
}

// refresh undoes the edits and catches up with the cache.
func (v *view) refresh(logger klog.Logger) error {
	for node, original := range v.originals {
		*node = *original
	}
	clear(v.originals)
	return v.cache.UpdateSnapshot(logger, v.Snapshot)
}

// edit returns a node that may be changed until the next refresh, or nil if it is unknown.
func (v *view) edit(name string) *framework.NodeInfo {
	found, err := v.Get(name)
	if err != nil {
		return nil
	}
	node := found.(*framework.NodeInfo)
	if v.originals[node] == nil {
		v.originals[node] = node.SnapshotConcrete()
	}
	return node
}

func (v *view) add(pod *v1.Pod, nodeName string) {
	if node := v.edit(nodeName); node != nil {
		placed := *pod
		placed.Spec.NodeName = nodeName
		node.AddPod(&placed)
	}
}

func (v *view) remove(logger klog.Logger, pod *v1.Pod) {
	if node := v.edit(pod.Spec.NodeName); node != nil {
		_ = node.RemovePod(logger, pod) // It has left already.
	}
}

func (v *view) StorageInfos() fwk.StorageInfoLister { return v }

// IsPVCUsedByPods leaves ReadWriteOncePod claims to the engine. The snapshot would count a victim's.
func (*view) IsPVCUsedByPods(string) bool { return false }
