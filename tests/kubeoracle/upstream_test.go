package kubeoracle

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// The plugins whose rules the engine owns. A preference is the weighted sum of the scores.
var (
	scorePlugins  = []string{names.TaintToleration, names.NodeAffinity, names.PodTopologySpread, names.InterPodAffinity}
	filterPlugins = append([]string{
		names.NodeUnschedulable, names.NodePorts, names.NodeResourcesFit,
		names.VolumeRestrictions, names.NodeVolumeLimits, names.VolumeBinding, names.VolumeZone,
	}, scorePlugins...)
)

// upstream is kube-scheduler's framework with its in-tree plugins.
type upstream struct {
	// The snapshot that the plugins see.
	fwk.SharedLister
	t         *testing.T
	store     *store
	informers informers.SharedInformerFactory
	framework framework.Framework
	plugins   map[string]fwk.Plugin
	assumed   []assumedPod
}

type assumedPod struct {
	pod   *v1.Pod
	state fwk.CycleState
}

// A verdict is what kube-scheduler makes of one pod.
type verdict struct {
	// These two divide the pool's nodes between them. The best preference is 0.
	preferences map[string]int32
	refusals    map[string]*fwk.Status
	scores      []fwk.NodePluginScores
	state       fwk.CycleState
}

// profile is the default one, less the plugins that the engine does not replace and the default spread.
func profile(t *testing.T) *config.KubeSchedulerProfile {
	defaults, err := latest.Default()
	require.NoError(t, err)
	p := &defaults.Profiles[0]
	p.Plugins.MultiPoint.Enabled = slices.DeleteFunc(p.Plugins.MultiPoint.Enabled, func(plugin config.Plugin) bool {
		return !slices.Contains(filterPlugins, plugin.Name) && plugin.Name != names.PrioritySort && plugin.Name != names.DefaultBinder
	})
	p.Plugins.Score.Disabled = []config.Plugin{{Name: names.NodeResourcesFit}, {Name: names.VolumeBinding}}
	p.Plugins.PreScore.Disabled = p.Plugins.Score.Disabled
	for _, plugin := range p.PluginConfig {
		if arguments, ok := plugin.Args.(*config.PodTopologySpreadArgs); ok {
			arguments.DefaultingType = config.ListDefaulting
		}
	}
	return p
}

func newUpstream(t *testing.T, s *store) *upstream {
	metrics.Register()
	client := fake.NewSimpleClientset()
	u := &upstream{t: t, store: s, informers: informers.NewSharedInformerFactory(client, 0), plugins: map[string]fwk.Plugin{}}
	registry := plugins.NewInTreeRegistry()
	withoutDRA := feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
	withoutDRA.EnableDRAExtendedResource = false
	registry[names.NodeResourcesFit] = frameworkruntime.FactoryAdapter(withoutDRA, noderesources.NewFit)
	for _, name := range filterPlugins {
		newPlugin := registry[name]
		registry[name] = func(ctx context.Context, arguments runtime.Object, handle fwk.Handle) (_ fwk.Plugin, err error) {
			u.plugins[name], err = newPlugin(ctx, arguments, handle)
			return u.plugins[name], err
		}
	}
	var err error
	u.framework, err = frameworkruntime.NewFramework(t.Context(), registry, profile(t),
		frameworkruntime.WithSnapshotSharedLister(u),
		frameworkruntime.WithClientSet(client),
		frameworkruntime.WithInformerFactory(u.informers),
		frameworkruntime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(u.informers.Storage().V1().CSINodes().Lister())),
		frameworkruntime.WithParallelism(1))
	require.NoError(t, err)
	return u
}

// apply writes straight to the informers' caches, so that there is nothing to wait for.
func (u *upstream) apply(changes []change) {
	for _, c := range changes {
		indexer := u.informers.InformerFor(c.object, nil).GetIndexer()
		if c.deleted {
			require.NoError(u.t, indexer.Delete(c.object))
		} else {
			require.NoError(u.t, indexer.Update(c.object))
		}
	}
	u.takeSnapshot()
}

// As in kube-scheduler's cache, the pods of a deleted node are left out.
func (u *upstream) takeSnapshot() {
	nodes := all[*v1.Node](u.store)
	pods := where(u.store, func(pod *v1.Pod) bool {
		return isAssigned(pod) && slices.ContainsFunc(nodes, func(node *v1.Node) bool { return node.Name == pod.Spec.NodeName })
	})
	for _, assumed := range u.assumed {
		pods = append(pods, assumed.pod)
	}
	u.SharedLister = cache.NewSnapshot(pods, nodes)
}

func (u *upstream) pool() []fwk.NodeInfo {
	nodes, err := u.NodeInfos().List()
	require.NoError(u.t, err)
	return slices.DeleteFunc(slices.Clone(nodes), func(node fwk.NodeInfo) bool { return !inPool(node.Node()) })
}

// judge runs a scheduling cycle up to the choice of a node, on every node of the pool.
func (u *upstream) judge(pod *v1.Pod) verdict {
	ctx := u.t.Context()
	v := verdict{preferences: map[string]int32{}, refusals: map[string]*fwk.Status{}, state: framework.NewCycleState()}
	candidates, preStatus, _ := u.framework.RunPreFilterPlugins(ctx, v.state, pod)
	var feasible []fwk.NodeInfo
	for _, node := range u.pool() {
		status := afterPreFilter(candidates, preStatus, node)
		if status.IsSuccess() {
			status = u.framework.RunFilterPlugins(ctx, v.state, pod, node)
		}
		require.NotEqual(u.t, fwk.Error, status.Code(), status)
		if status.IsSuccess() {
			feasible = append(feasible, node)
		} else {
			v.refusals[node.Node().Name] = status
		}
	}
	if len(feasible) == 0 {
		return v
	}
	status := u.framework.RunPreScorePlugins(ctx, v.state, pod, feasible)
	require.NoError(u.t, status.AsError())
	v.scores, status = u.framework.RunScorePlugins(ctx, v.state, pod, feasible)
	require.NoError(u.t, status.AsError())
	for _, node := range v.scores {
		v.preferences[node.Name] = int32(node.TotalScore)
	}
	best := slices.Max(slices.Collect(maps.Values(v.preferences)))
	for node := range v.preferences {
		v.preferences[node] -= best
	}
	return v
}

func afterPreFilter(candidates *fwk.PreFilterResult, status *fwk.Status, node fwk.NodeInfo) *fwk.Status {
	if status.IsSuccess() && !candidates.AllNodes() && !candidates.NodeNames.Has(node.Node().Name) {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "PreFilter named other nodes")
	}
	return status
}

// askEachFilter returns, for each node of the pool, the status of each plugin that does not skip the pod.
// The framework tells only of the first plugin that refuses.
func (u *upstream) askEachFilter(pod *v1.Pod) []map[string]*fwk.Status {
	ctx, state, pool := u.t.Context(), framework.NewCycleState(), u.pool()
	nodes, err := u.NodeInfos().List()
	require.NoError(u.t, err)
	statuses := make([]map[string]*fwk.Status, len(pool))
	for i := range statuses {
		statuses[i] = map[string]*fwk.Status{}
	}
	for name, plugin := range u.plugins {
		var candidates *fwk.PreFilterResult
		var preStatus *fwk.Status
		if preFilter, ok := plugin.(fwk.PreFilterPlugin); ok {
			if candidates, preStatus = preFilter.PreFilter(ctx, state, pod, nodes); preStatus.IsSkip() {
				// This plugin passes a pod by skipping it.
				if name == names.VolumeRestrictions && u.hasReadWriteOncePodClaim(pod) {
					for i := range pool {
						statuses[i][name] = nil
					}
				}
				continue
			}
		}
		for i, node := range pool {
			if statuses[i][name] = afterPreFilter(candidates, preStatus, node); statuses[i][name].IsSuccess() {
				statuses[i][name] = plugin.(fwk.FilterPlugin).Filter(ctx, state, pod, node)
			}
		}
	}
	return statuses
}

func (u *upstream) hasReadWriteOncePodClaim(pod *v1.Pod) bool {
	return slices.ContainsFunc(claimsOf(u.store, pod), func(claim *v1.PersistentVolumeClaim) bool {
		return slices.Contains(claim.Spec.AccessModes, v1.ReadWriteOncePod)
	})
}

// assume puts the pod on a node that its verdict allows, and reserves its volumes there.
func (u *upstream) assume(pod *v1.Pod, node string, v verdict) {
	pod = pod.DeepCopy()
	pod.Spec.NodeName = node
	require.NoError(u.t, u.framework.RunReservePluginsReserve(u.t.Context(), v.state, pod, node).AsError())
	u.assumed = append(u.assumed, assumedPod{pod, v.state})
	u.takeSnapshot()
}

func (u *upstream) isAssumed(pod *v1.Pod) bool {
	return slices.ContainsFunc(u.assumed, func(assumed assumedPod) bool { return assumed.pod.UID == pod.UID })
}

// forgetAll undoes every assume, and returns the pods with their nodes.
func (u *upstream) forgetAll() (pods []*v1.Pod) {
	for _, assumed := range u.assumed {
		u.framework.RunReservePluginsUnreserve(u.t.Context(), assumed.state, assumed.pod, assumed.pod.Spec.NodeName)
		pods = append(pods, assumed.pod)
	}
	u.assumed = nil
	u.takeSnapshot()
	return pods
}
