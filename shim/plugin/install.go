package plugin

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// Install adds what the plugin interfaces cannot express to a scheduler whose profiles use the plugin.
// It calls onLead when the scheduler has gained the lead, before the first pod is tried.
func (p *Plugin) Install(ctx context.Context, sched *scheduler.Scheduler, onLead func()) error {
	for name, profile := range sched.Profiles {
		if err := checkProfile(profile.ListPlugins()); err != nil {
			return fmt.Errorf("profile %q: %w", name, err)
		}
	}
	sched.SchedulePod = p.schedulePod(sched.SchedulePod)
	sched.FailureHandler = handleFailure(sched.FailureHandler, sched.SchedulingQueue)

	// Only a leader asks for a pod.
	nextPod, lead := sched.NextPod, sync.OnceFunc(onLead)
	sched.NextPod = func(logger klog.Logger) (*framework.QueuedPodInfo, error) {
		lead()
		// A pod taken during an outage would go ahead of more urgent ones that arrive later.
		if p.Engine.AwaitSession(ctx) != nil {
			return nil, nil //nolint:nilerr // This is how the queue says that the scheduler is stopping.
		}
		return nextPod(logger)
	}
	return nil
}

func checkProfile(plugins *config.Plugins) error {
	has := func(set config.PluginSet, name string) bool {
		return slices.ContainsFunc(set.Enabled, func(plugin config.Plugin) bool { return plugin.Name == name })
	}
	for _, set := range []config.PluginSet{plugins.PreFilter, plugins.Filter, plugins.Reserve, plugins.Bind} {
		if !has(set, Name) {
			return fmt.Errorf("enable %s under multiPoint", Name)
		}
	}
	if has(plugins.Bind, names.DefaultBinder) {
		return fmt.Errorf("disable %s, which would bind pods without their grants", names.DefaultBinder)
	}
	if has(plugins.PostFilter, names.DefaultPreemption) {
		return fmt.Errorf("disable %s, which does not know what an eviction frees on a card", names.DefaultPreemption)
	}
	return nil
}
