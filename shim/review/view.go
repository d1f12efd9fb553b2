package review

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// A view is the cluster as it would be after a proposal. It has its own snapshot, so reviews share
// nothing with kube-scheduler's scheduling cycles but the lock of its cache.
type view struct {
	// The snapshot, for what no proposal changes.
	fwk.SharedLister
	cache schedulercache.Cache
	// Never edited, so that each refresh copies only the nodes that have changed.
	snapshot *schedulercache.Snapshot
	// The snapshot's nodes, or their edited copies.
	nodes  []fwk.NodeInfo
	edited map[string]*framework.NodeInfo
}

func newView(cache schedulercache.Cache) *view {
	snapshot := schedulercache.NewEmptySnapshot()
	return &view{SharedLister: snapshot, cache: cache, snapshot: snapshot}
}

// refresh drops the edits and catches up with the cache.
func (v *view) refresh(logger klog.Logger) error {
	if err := v.cache.UpdateSnapshot(logger, v.snapshot); err != nil {
		return err
	}
	nodes, err := v.snapshot.List()
	v.nodes, v.edited = append(v.nodes[:0], nodes...), map[string]*framework.NodeInfo{}
	return err
}

// edit returns a node's private copy, or nil if the node is unknown.
func (v *view) edit(name string) *framework.NodeInfo {
	if v.edited[name] == nil {
		original, err := v.snapshot.Get(name)
		if err != nil {
			return nil
		}
		v.edited[name] = original.Snapshot().(*framework.NodeInfo)
		v.nodes[slices.Index(v.nodes, original)] = v.edited[name]
	}
	return v.edited[name]
}

func (v *view) has(pod *v1.Pod, nodeName string) bool {
	node, err := v.Get(nodeName)
	return err == nil && slices.ContainsFunc(node.GetPods(), func(resident fwk.PodInfo) bool { return resident.GetPod().UID == pod.UID })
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

func (v *view) NodeInfos() fwk.NodeInfoLister       { return v }
func (v *view) StorageInfos() fwk.StorageInfoLister { return v }
func (v *view) List() ([]fwk.NodeInfo, error)       { return v.nodes, nil }

func (v *view) Get(name string) (fwk.NodeInfo, error) {
	if node := v.edited[name]; node != nil {
		return node, nil
	}
	return v.snapshot.Get(name)
}

func (v *view) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) {
	nodes, err := v.snapshot.HavePodsWithAffinityList()
	return v.withEdits(nodes, fwk.NodeInfo.GetPodsWithAffinity), err
}

func (v *view) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	nodes, err := v.snapshot.HavePodsWithRequiredAntiAffinityList()
	return v.withEdits(nodes, fwk.NodeInfo.GetPodsWithRequiredAntiAffinity), err
}

func (v *view) HavePodsWithRequiredNonHostScopedAntiAffinityList() ([]fwk.NodeInfo, error) {
	nodes, err := v.snapshot.HavePodsWithRequiredNonHostScopedAntiAffinityList()
	return v.withEdits(nodes, fwk.NodeInfo.GetPodsWithRequiredNonHostScopedAntiAffinity), err
}

// withEdits updates a list of the snapshot's nodes that have pods of some sort.
func (v *view) withEdits(nodes []fwk.NodeInfo, podsOf func(fwk.NodeInfo) []fwk.PodInfo) []fwk.NodeInfo {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node fwk.NodeInfo) bool { return v.edited[node.Node().Name] != nil })
	for _, node := range v.edited {
		if len(podsOf(node)) > 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (v *view) IsPVCUsedByPods(key string) bool {
	return slices.ContainsFunc(v.nodes, func(node fwk.NodeInfo) bool { return node.GetPVCRefCounts()[key] > 0 })
}
