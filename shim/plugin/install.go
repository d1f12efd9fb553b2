package plugin

import (
	"context"
	"fmt"
	"slices"
	"sync"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"
	"k8s.io/component-base/featuregate"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	configscheme "k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	configdefaults "k8s.io/kubernetes/pkg/scheduler/apis/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// TrimProfiles makes kube-scheduler leave out of every profile the plugins that the engine replaces. Call
// it before the configuration is loaded.
func TrimProfiles() {
	configscheme.Scheme.AddTypeDefaultingFunc(&configv1.KubeSchedulerConfiguration{}, func(object any) {
		configuration := object.(*configv1.KubeSchedulerConfiguration)
		configdefaults.SetObjectDefaults_KubeSchedulerConfiguration(configuration)
		for i := range configuration.Profiles {
			trimProfile(&configuration.Profiles[i])
		}
	})
}

// Install adds what the plugin interfaces cannot express to a scheduler whose profiles use the plugin.
// No other file overwrites kube-scheduler's internals, so start here when moving to another Kubernetes.
//
// Call it before the informers start. The profiles' events go to the broadcaster. onLead is called
// when the scheduler has gained the lead, before the first pod is tried.
func (p *Plugin) Install(ctx context.Context, sched *scheduler.Scheduler, broadcaster events.EventBroadcaster, onLead func()) error {
	if err := checkGates(utilfeature.DefaultFeatureGate); err != nil {
		return err
	}
	for name, profile := range sched.Profiles {
		if err := checkProfile(profile.ListPlugins()); err != nil {
			return fmt.Errorf("profile %q: %w", name, err)
		}
		// kube-scheduler has no setting for its events' sink.
		sched.Profiles[name] = withRecorder(profile, broadcaster.NewRecorder(scheme.Scheme, name))
	}
	sched.Cache = cacheWithoutAffinity{sched.Cache}
	sched.SchedulePod, p.extenders = p.schedulePod, sched.Extenders
	sched.FailureHandler = handleFailure(sched.FailureHandler, sched.SchedulingQueue)

	// kube-scheduler pops its queue only as the leader, so the first call means that this replica leads.
	next, lead := sched.NextEntity, sync.OnceFunc(onLead)
	sched.NextEntity = func(logger klog.Logger) (framework.QueuedEntityInfo, error) {
		lead()
		// Wait for the engine first. A pod popped during an outage would go ahead of more urgent ones
		// that arrive later.
		if p.Engine.AwaitSession(ctx) != nil {
			return nil, nil //nolint:nilerr // This is how the queue says that the scheduler is stopping.
		}
		return next(logger)
	}
	return nil
}

func checkGates(gates featuregate.FeatureGate) error {
	for gate, harm := range map[featuregate.Feature]string{
		features.GenericWorkload:                              "would place gangs without the engine's plan",
		features.InPlacePodVerticalScalingSchedulerPreemption: "would ask the engine to place pods that already run",
	} {
		if gates.Enabled(gate) {
			return fmt.Errorf("turn off the feature gate %s, which %s", gate, harm)
		}
	}
	return nil
}

func checkProfile(plugins *config.Plugins) error {
	has := func(set config.PluginSet, name string) bool {
		return slices.ContainsFunc(set.Enabled, func(plugin config.Plugin) bool { return plugin.Name == name })
	}
	for _, set := range []config.PluginSet{plugins.PreFilter, plugins.Reserve, plugins.Bind} {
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
