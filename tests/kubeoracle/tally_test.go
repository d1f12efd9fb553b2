package kubeoracle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
)

// Parts of the messages of the plugins that refuse for several reasons.
var reasons = []string{
	interpodaffinity.ErrReasonAffinityRulesNotMatch,
	interpodaffinity.ErrReasonAntiAffinityRulesNotMatch,
	interpodaffinity.ErrReasonExistingAntiAffinityRulesNotMatch,
	podtopologyspread.ErrReasonNodeLabelNotMatch,
	nodevolumelimits.ErrReasonMaxVolumeCountExceeded,
	"CSI driver is not installed",
	string(volumebinding.ErrReasonBindConflict),
	string(volumebinding.ErrReasonNodeConflict),
	volumebinding.ErrReasonNotEnoughSpace,
	"unbound immediate",
	"bound to non-existent persistentvolume",
	"is being deleted",
	"waiting for ephemeral volume controller",
	"was not created for pod",
}

// A tally counts what kube-scheduler said, to show that agreeing with it meant something.
type tally struct {
	clusters, pods, pairs, fits, grants int
	// Pairs, by plugin. A pair that only one plugin refuses is one on which no other rule can hide a mistake.
	passed, refused, refusedAlone map[string]int
	// Pairs, by reason.
	reasons map[string]int
	// Pods whose feasible nodes got different scores, by plugin.
	ranked map[string]int
}

func newTally() *tally {
	return &tally{passed: map[string]int{}, refused: map[string]int{}, refusedAlone: map[string]int{}, reasons: map[string]int{}, ranked: map[string]int{}}
}

func (c *tally) add(v verdict, nodes []map[string]*fwk.Status) {
	c.pods++
	c.pairs += len(nodes)
	c.fits += len(v.preferences)
	for _, statuses := range nodes {
		var refusers []string
		for plugin, status := range statuses {
			if status.IsSuccess() {
				c.passed[plugin]++
				continue
			}
			c.refused[plugin]++
			refusers = append(refusers, plugin)
			message := status.Message()
			for _, reason := range reasons {
				if strings.Contains(message, reason) {
					c.reasons[reason]++
				}
			}
		}
		if len(refusers) == 1 {
			c.refusedAlone[refusers[0]]++
		}
	}
	if len(v.scores) == 0 {
		return
	}
	for i, first := range v.scores[0].Scores {
		if slices.ContainsFunc(v.scores, func(node fwk.NodePluginScores) bool { return node.Scores[i] != first }) {
			c.ranked[first.Name]++
		}
	}
}

func (c *tally) checkCoverage(t *testing.T) {
	assert.Greater(t, c.fits, c.pairs/8, "pairs that fit")
	assert.Greater(t, c.grants, c.clusters, "grants")
	for _, plugin := range filterPlugins {
		assert.Greater(t, c.passed[plugin], c.pairs/100, "pairs that %s passed", plugin)
		assert.Greater(t, c.refusedAlone[plugin], c.pairs/1000, "pairs that only %s refused", plugin)
	}
	for _, reason := range reasons {
		assert.Positive(t, c.reasons[reason], "pairs refused with %q", reason)
	}
	for _, plugin := range scorePlugins {
		assert.Greater(t, c.ranked[plugin], c.pods/50, "pods whose nodes %s told apart", plugin)
	}
}

func (c *tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d clusters, %d questions, %d grants; %d of %d pairs fit\n", c.clusters, c.pods, c.grants, c.fits, c.pairs)
	fmt.Fprintf(&text, "%-20s %8s %8s %8s %12s\n", "plugin", "passed", "refused", "alone", "pods ranked")
	for _, plugin := range filterPlugins {
		fmt.Fprintf(&text, "%-20s %8d %8d %8d %12d\n", plugin, c.passed[plugin], c.refused[plugin], c.refusedAlone[plugin], c.ranked[plugin])
	}
	for _, reason := range slices.Sorted(maps.Keys(c.reasons)) {
		fmt.Fprintf(&text, "%8d %s\n", c.reasons[reason], reason)
	}
	return text.String()
}
