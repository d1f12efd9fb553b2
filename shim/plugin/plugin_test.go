package plugin

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// loadProfile returns the plugins that a profile in a configuration file gets.
func loadProfile(t *testing.T, profile string) *config.Plugins {
	TrimProfiles()
	object, _, err := scheme.Codecs.UniversalDecoder().Decode(
		[]byte("apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nprofiles:\n- "+profile), nil, nil)
	require.NoError(t, err)
	profiles := object.(*config.KubeSchedulerConfiguration).Profiles

	client := &kubernetes.Clientset{} // The informers never start.
	sched, err := scheduler.New(t.Context(), client, informers.NewSharedInformerFactory(client, 0), nil,
		func(string) events.EventRecorderLogger { return &events.FakeRecorder{} }, scheduler.WithProfiles(profiles...),
		scheduler.WithFrameworkOutOfTreeRegistry(frameworkruntime.Registry{
			Name: func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return &Plugin{}, nil },
		}))
	require.NoError(t, err)
	return sched.Profiles[profiles[0].SchedulerName].ListPlugins()
}

func namesIn(set config.PluginSet) (names []string) {
	for _, plugin := range set.Enabled {
		names = append(names, plugin.Name)
	}
	return names
}

var remainingFilters = []string{"NodeResourcesFit", "VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding", "NodeDeclaredFeatures"}

func TestAProfileLosesThePluginsThatTheEngineReplaces(t *testing.T) {
	plugins := loadProfile(t, `{schedulerName: berth, plugins: {
  multiPoint: {enabled: [{name: Berth, weight: 1}],
    disabled: [{name: DefaultBinder}, {name: DefaultPreemption}, {name: ImageLocality}, {name: NodeResourcesBalancedAllocation}]},
  filter: {enabled: [{name: Berth}, {name: InterPodAffinity}]},
  preScore: {disabled: [{name: NodeResourcesFit}]}, score: {enabled: [{name: Berth, weight: 5}], disabled: [{name: NodeResourcesFit}]}},
  pluginConfig: [{name: PodTopologySpread, args: {defaultingType: List}}]}`)
	require.NoError(t, checkProfile(plugins))
	assert.ElementsMatch(t, remainingFilters, namesIn(plugins.Filter))
	assert.ElementsMatch(t, append(remainingFilters, Name), namesIn(plugins.PreFilter))
	assert.Empty(t, append(namesIn(plugins.PreScore), namesIn(plugins.Score)...))
}

func TestAPluginStaysIfItsArgumentsAddAHardRule(t *testing.T) {
	plugins := loadProfile(t, `{schedulerName: berth, pluginConfig: [
  {name: NodeAffinity, args: {addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}},
  {name: PodTopologySpread, args: {defaultingType: List,
    defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}]}`)
	assert.ElementsMatch(t, append(remainingFilters, "NodeAffinity", "PodTopologySpread"), namesIn(plugins.Filter))
}

func TestTheSnapshotKeepsNoListOfNodesWithAffinities(t *testing.T) {
	metrics.Register()
	logger, cache := klog.Background(), cacheWithoutAffinity{schedulercache.New(t.Context(), nil, false, false)}
	cache.AddNode(logger, &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}})
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "u"}, Spec: v1.PodSpec{NodeName: "n", Affinity: &v1.Affinity{
		PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{TopologyKey: "zone"}}},
	}}}
	snapshot := schedulercache.NewEmptySnapshot()
	for _, step := range []func(klog.Logger, *v1.Pod) error{
		cache.AssumePod, cache.AddPod, func(logger klog.Logger, pod *v1.Pod) error { return cache.UpdatePod(logger, pod, pod) },
	} {
		require.NoError(t, step(logger, pod))
		require.NoError(t, cache.UpdateSnapshot(logger, snapshot))
		node, err := snapshot.Get("n")
		require.NoError(t, err)
		assert.Len(t, node.GetPods(), 1)
		assert.Empty(t, node.GetPodsWithAffinity())
	}
	assert.NotNil(t, pod.Spec.Affinity.PodAntiAffinity, "the informer's copy changed")
}

func TestAGateThatWouldGoRoundTheEngineIsRefused(t *testing.T) {
	require.NoError(t, checkGates(utilfeature.DefaultFeatureGate))
	for _, gate := range []string{"GenericWorkload", "InPlacePodVerticalScalingSchedulerPreemption"} {
		gates := utilfeature.DefaultMutableFeatureGate.DeepCopy()
		require.NoError(t, gates.Set(gate+"=true"))
		assert.ErrorContains(t, checkGates(gates), "turn off the feature gate "+gate)
	}
}

func TestAProfileThatWouldMisplaceOrEvictPodsIsRefused(t *testing.T) {
	berth := config.PluginSet{Enabled: []config.Plugin{{Name: Name}}}
	sound := config.Plugins{PreFilter: berth, Reserve: berth, Bind: berth}
	require.NoError(t, checkProfile(&sound))
	assert.ErrorContains(t, checkProfile(&config.Plugins{}), "enable Berth")

	binding, preempting := sound, sound
	binding.Bind.Enabled = []config.Plugin{{Name: "DefaultBinder"}, {Name: Name}}
	preempting.PostFilter.Enabled = []config.Plugin{{Name: "DefaultPreemption"}}
	assert.ErrorContains(t, checkProfile(&binding), "disable DefaultBinder")
	assert.ErrorContains(t, checkProfile(&preempting), "disable DefaultPreemption")
}
