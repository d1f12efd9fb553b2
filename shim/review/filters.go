package review

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// copyFilters makes new instances of a profile's in-tree filters, which see the view as the cluster.
func copyFilters(ctx context.Context, original framework.Framework, arguments []config.PluginConfig, cluster *view) (framework.Framework, error) {
	registry := plugins.NewInTreeRegistry()
	inTree := func(set config.PluginSet) config.PluginSet {
		set.Enabled = slices.DeleteFunc(slices.Clone(set.Enabled), func(plugin config.Plugin) bool { return registry[plugin.Name] == nil })
		return set
	}
	enabled := original.ListPlugins()
	profile := &config.KubeSchedulerProfile{
		// A separate name keeps reviews apart in kube-scheduler's metrics.
		SchedulerName: original.ProfileName() + "-review",
		PluginConfig:  arguments,
		Plugins: &config.Plugins{
			PreFilter: inTree(enabled.PreFilter),
			Filter:    inTree(enabled.Filter),
			// A framework must have these two, which never run.
			QueueSort: enabled.QueueSort,
			Bind:      config.PluginSet{Enabled: []config.Plugin{{Name: names.DefaultBinder}}},
		},
	}
	filters, err := frameworkruntime.NewFramework(ctx, registry, profile,
		frameworkruntime.WithSnapshotSharedLister(cluster),
		frameworkruntime.WithClientSet(original.ClientSet()),
		frameworkruntime.WithInformerFactory(original.SharedInformerFactory()),
		frameworkruntime.WithSharedCSIManager(original.SharedCSIManager()),
		frameworkruntime.WithPodGroupManager(original.PodGroupManager()),
		frameworkruntime.WithSharedDRAManager(original.SharedDRAManager()))
	if err != nil {
		return nil, fmt.Errorf("copying the filters of profile %q: %w", original.ProfileName(), err)
	}
	return filters, nil
}

// A filterRun runs the filters for one pod, on any number of nodes.
type filterRun struct {
	filters framework.Framework
	pod     *v1.Pod
	state   fwk.CycleState
	// What PreFilter said.
	candidates *fwk.PreFilterResult
	status     *fwk.Status
}

func newFilterRun(ctx context.Context, filters framework.Framework, pod *v1.Pod) *filterRun {
	r := &filterRun{filters: filters, pod: pod, state: framework.NewCycleState()}
	r.candidates, r.status, _ = filters.RunPreFilterPlugins(ctx, r.state, pod)
	return r
}

func (r *filterRun) on(ctx context.Context, node fwk.NodeInfo) *fwk.Status {
	switch {
	case !r.status.IsSuccess():
		return r.status
	case !r.candidates.AllNodes() && !r.candidates.NodeNames.Has(node.Node().Name):
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "a PreFilter plugin ruled out the node")
	default:
		return r.filters.RunFilterPlugins(ctx, r.state, r.pod, node)
	}
}

// failingAmong returns the nodes that fail a filter, other than for being full. If `mayEvict`, it leaves
// out those where an eviction could help, as the engine would pick other victims there.
func (r *filterRun) failingAmong(ctx context.Context, nodes []fwk.NodeInfo, mayEvict bool) (failing []fwk.NodeInfo) {
	r.state.GetSkipFilterPlugins().Insert(names.NodeResourcesFit)
	for _, node := range nodes {
		if status := r.on(ctx, node); status.Code() == fwk.UnschedulableAndUnresolvable || !mayEvict && !status.IsSuccess() {
			failing = append(failing, node)
		}
	}
	return failing
}
