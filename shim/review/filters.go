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

// A trial runs the filters for one pod, on any number of nodes.
type trial struct {
	filters *filters
	pod     *v1.Pod
	state   fwk.CycleState
	// What PreFilter said.
	candidates *fwk.PreFilterResult
	status     *fwk.Status
}

func newTrial(ctx context.Context, filters *filters, pod *v1.Pod) *trial {
	t := &trial{filters: filters, pod: pod, state: framework.NewCycleState()}
	t.candidates, t.status, _ = filters.RunPreFilterPlugins(ctx, t.state, pod)
	return t
}

func (t *trial) on(ctx context.Context, node fwk.NodeInfo) *fwk.Status {
	switch {
	case !t.status.IsSuccess():
		return t.status
	case !t.candidates.AllNodes() && !t.candidates.NodeNames.Has(node.Node().Name):
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "the pod's node affinity or volumes name other nodes")
	default:
		return t.filters.RunFilterPlugins(ctx, t.state, t.pod, node)
	}
}

// reserve reserves the volumes and DRA devices that the filters found for the pod on a node.
func (t *trial) reserve(ctx context.Context, node string) *fwk.Status {
	return t.filters.RunReservePluginsReserve(ctx, t.state, t.pod, node)
}

// releaseVolumes undoes a part of reserve. The DRA plugin is left out, as it would write to the API server.
func (t *trial) releaseVolumes(ctx context.Context, node string) {
	if t.filters.volumes != nil {
		t.filters.volumes.Unreserve(ctx, t.state, t.pod, node)
	}
}

// ignoreResources skips NodeResourcesFit, so that a full node still shows which other filters it fails.
func (t *trial) ignoreResources() {
	t.state.GetSkipFilterPlugins().Insert(names.NodeResourcesFit)
}
