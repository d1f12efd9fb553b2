// Package plugin joins kube-scheduler's scheduling cycle to the engine.
package plugin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"berth.dev/berth/shim/bind"
	"berth.dev/berth/shim/engine"
)

// Name is the plugin's name in a KubeSchedulerConfiguration.
const Name = "Berth"

const (
	// How many nodes to ask the engine for. With one, kube-scheduler skips scoring, so the engine's
	// choice stands. More would slow every pod, and help only the few that a running pod's anti-affinity
	// rejects.
	shortListLength = 1
	// For a pod with host ports. A port only rules nodes out, so the best of these nodes with the port
	// free is the best of all.
	portListLength = 32
	wideListLength = math.MaxUint32
)

// kube-scheduler does not tell a plugin why another one failed.
var errBeforeBind = errors.New("an earlier step failed, such as the binding of its volumes; see the pod's events")

// Plugin serves every profile. Set its fields before scheduling starts.
//
// It must not be a SignPlugin, or kube-scheduler would reuse one pod's ranking of nodes for the next.
type Plugin struct {
	Engine *engine.Client
	Binder *bind.Binder
	// Flush returns once the engine has the changes seen so far, other than to pods.
	Flush func(context.Context)
	// OnDeposed is called when a refused Binding shows that this replica no longer leads.
	OnDeposed func(error)
}

var (
	_ fwk.PreFilterPlugin   = (*Plugin)(nil)
	_ fwk.FilterPlugin      = (*Plugin)(nil)
	_ fwk.ScorePlugin       = (*Plugin)(nil)
	_ fwk.ReservePlugin     = (*Plugin)(nil)
	_ fwk.BindPlugin        = (*Plugin)(nil)
	_ fwk.EnqueueExtensions = (*Plugin)(nil)
)

// Name implements fwk.Plugin.
func (*Plugin) Name() string { return Name }

// PreFilter narrows the cluster to the nodes that the engine offers.
func (p *Plugin) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	c := cycleOf(state)
	limit := uint32(shortListLength)
	if c.wide {
		limit = wideListLength
	} else if len(schedutil.GetHostPorts(pod)) > 0 {
		limit = portListLength
	}
	offers, err := p.Engine.Filter(ctx, c.pod, nil, limit)
	if c.setOffers(offers); err != nil {
		return nil, c.fail(err)
	}
	return &fwk.PreFilterResult{NodeNames: sets.KeySet(c.offers)}, nil
}

// PreFilterExtensions implements fwk.PreFilterPlugin.
func (*Plugin) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

// Filter rejects the nodes that the engine did not offer. kube-scheduler tries a nominated node whatever
// PreFilter said.
func (*Plugin) Filter(_ context.Context, state fwk.CycleState, _ *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	if _, offered := cycleOf(state).offers[node.Node().Name]; !offered {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, notOffered)
	}
	return nil
}

// Score gives a node the score with which the engine offered it.
func (*Plugin) Score(_ context.Context, state fwk.CycleState, _ *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	return cycleOf(state).offers[node.Node().Name].score, nil
}

// ScoreExtensions implements fwk.ScorePlugin.
func (p *Plugin) ScoreExtensions() fwk.ScoreExtensions { return p }

// NormalizeScore scales the remaining nodes' scores to kube-scheduler's range, and gives the maximum
// only to the engine's best node. Otherwise rounding would make ties, which kube-scheduler breaks at
// random.
func (*Plugin) NormalizeScore(_ context.Context, state fwk.CycleState, _ *v1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	offers := cycleOf(state).offers
	byRank := func(a, b fwk.NodeScore) int { return offers[a.Name].rank - offers[b.Name].rank }
	best, worst := slices.MinFunc(scores, byRank), slices.MaxFunc(scores, byRank)
	for i, node := range scores {
		switch {
		case node.Name == best.Name:
			scores[i].Score = fwk.MaxScore
		case node.Score == best.Score:
			scores[i].Score = fwk.MaxScore - 1
		default:
			share := float64(node.Score-worst.Score) / float64(best.Score-worst.Score)
			scores[i].Score = int64(share * float64(fwk.MaxScore-1))
		}
	}
	return nil
}

// Reserve gets the pod's grant from the engine.
func (p *Plugin) Reserve(ctx context.Context, state fwk.CycleState, _ *v1.Pod, node string) *fwk.Status {
	c := cycleOf(state)
	var err error
	if c.assumed, err = p.Engine.Allocate(ctx, c.pod, node); err == nil {
		return nil
	}
	var refusal *engine.Refusal
	if errors.As(err, &refusal) && !refusal.Invalid {
		// The node has changed since PreFilter, and another may do.
		err = cmp.Or(p.Engine.Wait(ctx, c.pod, nil), err)
	}
	return c.fail(err)
}

// Unreserve releases the grant. That is safe, because Bind fails only once the pod is certain not to be
// bound.
func (p *Plugin) Unreserve(ctx context.Context, state fwk.CycleState, _ *v1.Pod, _ string) {
	if c := cycleOf(state); c.assumed != nil {
		p.Engine.Release(ctx, c.assumed, cmp.Or(c.bindErr, errBeforeBind).Error())
	}
}

// Bind implements fwk.BindPlugin.
func (p *Plugin) Bind(_ context.Context, state fwk.CycleState, pod *v1.Pod, _ string) *fwk.Status {
	c := cycleOf(state)
	if c.bindErr = p.Binder.Bind(pod, c.assumed); errors.Is(c.bindErr, bind.ErrDeposed) {
		p.OnDeposed(c.bindErr)
	}
	return fwk.AsStatus(c.bindErr)
}

// EventsToRegister asks only for edits of the waiting pod itself, which may mend a malformed one. The
// engine announces every other change that lets a pod fit.
func (*Plugin) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	return []fwk.ClusterEventWithHint{{
		Event:          fwk.ClusterEvent{Resource: fwk.TargetPod, ActionType: fwk.Update},
		QueueingHintFn: retryIfEdited,
	}}, nil
}

func retryIfEdited(_ klog.Logger, _ *v1.Pod, oldObject, newObject any) (fwk.QueueingHint, error) {
	before, after, err := schedutil.As[*v1.Pod](oldObject, newObject)
	if err != nil {
		return fwk.Queue, err
	}
	if before == nil || after == nil {
		return fwk.QueueSkip, nil
	}
	if before.Generation == after.Generation && maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations) {
		return fwk.QueueSkip, nil
	}
	return fwk.Queue, nil
}
