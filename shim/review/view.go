package review

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// A view is the cluster as it would be after a proposal. It copies nodes from kube-scheduler's cache as
// they are asked for. It cannot be a second snapshot, because the cache reports each change in the use of
// a claim to only one.
type view struct {
	// Always empty. So no claim is in use, which leaves ReadWriteOncePod to the engine.
	*schedulercache.Snapshot
	cache schedulercache.Cache
	nodes map[string]fwk.NodeInfo
	// Nil until loadAll is called.
	all []fwk.NodeInfo
}

func newView(cache schedulercache.Cache) *view {
	return &view{Snapshot: schedulercache.NewEmptySnapshot(), cache: cache, nodes: map[string]fwk.NodeInfo{}}
}

func (v *view) reset() {
	clear(v.nodes)
	v.all = nil
}

// loadAll returns every node, by name.
func (v *view) loadAll() []fwk.NodeInfo {
	if v.all != nil {
		return v.all
	}
	for name, node := range v.cache.Dump().Nodes {
		if v.nodes[name] == nil && node.Node() != nil {
			v.nodes[name] = node
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.nodes)) {
		v.all = append(v.all, v.nodes[name])
	}
	return v.all
}

func (v *view) NodeInfos() fwk.NodeInfoLister { return v }

// List is empty until loadAll is called. The framework asks for it with every pod, but few filters read it.
func (v *view) List() ([]fwk.NodeInfo, error) { return v.all, nil }

func (v *view) Get(name string) (fwk.NodeInfo, error) {
	if v.nodes[name] == nil {
		node, err := v.cache.GetNode(name)
		if err != nil || node.Node() == nil {
			return nil, fmt.Errorf("node %q is unknown", name)
		}
		v.nodes[name] = node
	}
	return v.nodes[name], nil
}

func addTo(pod *v1.Pod, node fwk.NodeInfo) {
	placed := *pod
	placed.Spec.NodeName = node.Node().Name
	node.(*framework.NodeInfo).AddPod(&placed)
}

func (v *view) remove(logger klog.Logger, pod *v1.Pod) {
	if node, err := v.Get(pod.Spec.NodeName); err == nil {
		_ = node.RemovePod(logger, pod) // It has left already.
	}
}
