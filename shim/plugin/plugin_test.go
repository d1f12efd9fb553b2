package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"berth.dev/berth/shim/gen/berthv1"
)

func TestOnlyTheBestSurvivorGetsTheTopScore(t *testing.T) {
	c := &cycle{}
	c.setOffers([]*berthv1.NodeScore{
		{Node: "ruled out", Score: 1 << 40}, {Node: "best", Score: 1000}, {Node: "tied", Score: 1000},
		{Node: "close", Score: 999}, {Node: "middle", Score: 0}, {Node: "worst", Score: -1000},
	})
	state := framework.NewCycleState()
	state.Write(cycleKey, c)
	var scores fwk.NodeScoreList
	for _, node := range []string{"worst", "tied", "best", "middle", "close"} {
		scores = append(scores, fwk.NodeScore{Name: node, Score: c.offers[node].score})
	}

	require.Nil(t, (&Plugin{}).NormalizeScore(t.Context(), state, nil, scores))
	assert.Equal(t, fwk.NodeScoreList{
		{Name: "worst", Score: 0}, {Name: "tied", Score: 99}, {Name: "best", Score: 100}, {Name: "middle", Score: 49}, {Name: "close", Score: 98},
	}, scores)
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
	sound := config.Plugins{PreFilter: berth, Filter: berth, Reserve: berth, Bind: berth}
	require.NoError(t, checkProfile(&sound))
	assert.ErrorContains(t, checkProfile(&config.Plugins{}), "enable Berth")

	binding, preempting := sound, sound
	binding.Bind.Enabled = []config.Plugin{{Name: "DefaultBinder"}, {Name: Name}}
	preempting.PostFilter.Enabled = []config.Plugin{{Name: "DefaultPreemption"}}
	assert.ErrorContains(t, checkProfile(&binding), "disable DefaultBinder")
	assert.ErrorContains(t, checkProfile(&preempting), "disable DefaultPreemption")
}
