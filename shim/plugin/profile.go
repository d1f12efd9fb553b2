package plugin

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// The in-tree plugins whose rules are the engine's. The first two visit every node for each pod.
//
// NodeResourcesFit is not here. It takes constant time, and guards against overcommitting a node.
var replacedPlugins = []string{
	names.InterPodAffinity, names.PodTopologySpread, names.NodePorts, names.VolumeZone,
	names.NodeAffinity, names.TaintToleration, names.NodeUnschedulable, names.NodeName, names.DynamicResources,
	names.ImageLocality, names.NodeResourcesBalancedAllocation,
}

// trimProfile turns off all scoring, and the filters that the engine replaces. A filter stays if its
// arguments add a hard rule, as the engine does not see those.
func trimProfile(profile *configv1.KubeSchedulerProfile) {
	replaced := slices.Clone(replacedPlugins)
	for _, config := range profile.PluginConfig {
		requires, prefers := addedRules(config)
		if requires {
			replaced = slices.DeleteFunc(replaced, func(name string) bool { return name == config.Name })
		}
		if prefers {
			klog.Background().Error(nil, "The preferences in a plugin's arguments have no effect; put them in the pods' own specs", "plugin", config.Name)
		}
	}
	remove := func(set *configv1.PluginSet, unwanted ...string) {
		set.Enabled = slices.DeleteFunc(set.Enabled, func(plugin configv1.Plugin) bool { return slices.Contains(unwanted, plugin.Name) })
	}
	plugins := profile.Plugins
	remove(&plugins.MultiPoint, replaced...)
	remove(&plugins.PreFilter, replaced...)
	for _, set := range []*configv1.PluginSet{&plugins.PreEnqueue, &plugins.PostFilter, &plugins.Reserve, &plugins.PreBind} {
		remove(set, names.DynamicResources)
	}
	// The engine filters before any plugin runs, so Berth is no Filter plugin.
	remove(&plugins.Filter, append(replaced, Name)...)
	none := configv1.PluginSet{Disabled: []configv1.Plugin{{Name: "*"}}}
	plugins.PreScore, plugins.Score = none, none
}

// addedRules says whether a plugin's arguments give pods hard rules or preferences beyond their own.
func addedRules(config configv1.PluginConfig) (requires, prefers bool) {
	switch args := config.Args.Object.(type) {
	case *configv1.NodeAffinityArgs:
		if added := args.AddedAffinity; added != nil {
			return added.RequiredDuringSchedulingIgnoredDuringExecution != nil, len(added.PreferredDuringSchedulingIgnoredDuringExecution) > 0
		}
	case *configv1.PodTopologySpreadArgs:
		for _, constraint := range args.DefaultConstraints {
			isHard := constraint.WhenUnsatisfiable == v1.DoNotSchedule
			requires, prefers = requires || isHard, prefers || !isHard
		}
	}
	return requires, prefers
}
