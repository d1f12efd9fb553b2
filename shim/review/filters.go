package review

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// filters are new instances of a profile's in-tree filters, which see the view as the cluster.
type filters struct {
	framework.Framework
	// Nil if the profile lacks it. Each instance has its own record of the volumes reserved.
	volumes fwk.ReservePlugin
}

func copyFilters(ctx context.Context, original framework.Framework, arguments []config.PluginConfig, cluster *view, devices privateDevices) (*filters, error) {
	f := &filters{}
	registry := plugins.NewInTreeRegistry()
	newVolumeBinding := registry[names.VolumeBinding]
	registry[names.VolumeBinding] = func(ctx context.Context, arguments runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		plugin, err := newVolumeBinding(ctx, arguments, handle)
		f.volumes, _ = plugin.(fwk.ReservePlugin)
		return plugin, err
	}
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
			Reserve:   inTree(enabled.Reserve),
			// A framework must have these two, which never run.
			QueueSort: enabled.QueueSort,
			Bind:      config.PluginSet{Enabled: []config.Plugin{{Name: names.DefaultBinder}}},
		},
	}
	var err error
	f.Framework, err = frameworkruntime.NewFramework(ctx, registry, profile,
		frameworkruntime.WithSnapshotSharedLister(cluster),
		frameworkruntime.WithClientSet(original.ClientSet()),
		frameworkruntime.WithInformerFactory(original.SharedInformerFactory()),
		frameworkruntime.WithSharedCSIManager(original.SharedCSIManager()),
		frameworkruntime.WithPodGroupManager(original.PodGroupManager()),
		frameworkruntime.WithSharedDRAManager(devices))
	if err != nil {
		return nil, fmt.Errorf("copying the filters of profile %q: %w", original.ProfileName(), err)
	}
	return f, nil
}

// A filterRun runs the filters for one pod, on any number of nodes.
type filterRun struct {
	filters *filters
	pod     *v1.Pod
	state   fwk.CycleState
	// What PreFilter said.
	candidates *fwk.PreFilterResult
	status     *fwk.Status
}

func newFilterRun(ctx context.Context, filters *filters, pod *v1.Pod) *filterRun {
	r := &filterRun{filters: filters, pod: pod, state: framework.NewCycleState()}
	r.candidates, r.status, _ = filters.RunPreFilterPlugins(ctx, r.state, pod)
	return r
}

func (r *filterRun) on(ctx context.Context, node fwk.NodeInfo) *fwk.Status {
	switch {
	case !r.status.IsSuccess():
		return r.status
	case !r.candidates.AllNodes() && !r.candidates.NodeNames.Has(node.Node().Name):
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "the pod's node affinity or volumes name other nodes")
	default:
		return r.filters.RunFilterPlugins(ctx, r.state, r.pod, node)
	}
}

// reserve reserves the volumes and DRA devices that the filters found for the pod on a node.
func (r *filterRun) reserve(ctx context.Context, node string) *fwk.Status {
	return r.filters.RunReservePluginsReserve(ctx, r.state, r.pod, node)
}

// releaseVolumes undoes a part of reserve. The DRA plugin is left out, as it would write to the API server.
func (r *filterRun) releaseVolumes(ctx context.Context, node string) {
	if r.filters.volumes != nil {
		r.filters.volumes.Unreserve(ctx, r.state, r.pod, node)
	}
}

// ignoreResources skips NodeResourcesFit, so that a full node still shows which other filters it fails.
func (r *filterRun) ignoreResources() {
	r.state.GetSkipFilterPlugins().Insert(names.NodeResourcesFit)
}
