// Package plugin joins kube-scheduler's scheduling cycle to the engine.
package plugin

import (
	"cmp"
	"context"
	"errors"
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"berth.dev/berth/shim/bind"
	"berth.dev/berth/shim/claims"
	"berth.dev/berth/shim/engine"
)

// Name is the plugin's name in a KubeSchedulerConfiguration.
const Name = "Berth"

// kube-scheduler does not tell a plugin why another one failed.
var errBeforeBind = errors.New("an earlier step failed, such as the binding of its volumes; see the pod's events")

// Plugin serves every profile. Set its fields before scheduling starts.
type Plugin struct {
	Engine *engine.Client
	Binder *bind.Binder
	Claims *claims.Writer
	// AwaitsClaim says whether a claim of the pod is about to come from its template.
	AwaitsClaim func(*v1.Pod) bool
	// Flush returns once the engine has the changes that bear on a pod.
	Flush func(context.Context, *v1.Pod)
	// Groups holds back the pods that are about to get a PodGroup.
	Groups *GroupWaiter
	// Members holds back the pods of a job that is still being created.
	Members *MemberWaiter
	// OnDeposed is called when a refused write shows that this replica no longer leads.
	OnDeposed func(error)

	extenders []fwk.Extender
}

var (
	_ fwk.PreEnqueuePlugin  = (*Plugin)(nil)
	_ fwk.PreFilterPlugin   = (*Plugin)(nil)
	_ fwk.ReservePlugin     = (*Plugin)(nil)
	_ fwk.BindPlugin        = (*Plugin)(nil)
	_ fwk.EnqueueExtensions = (*Plugin)(nil)
)

// Name implements fwk.Plugin.
func (*Plugin) Name() string { return Name }

// PreEnqueue keeps a pod out of the queue until its claims are made, which costs no attempt and no write.
func (p *Plugin) PreEnqueue(_ context.Context, pod *v1.Pod) *fwk.Status {
	if p.AwaitsClaim(pod) {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "waits for a ResourceClaim to be made from its template")
	}
	return nil
}

// PreFilter has nothing to check, as schedulePod has asked the engine. But a PreFilter plugin that is no
// SignPlugin turns off opportunistic batching, which would compute a signature for every pod in vain.
func (*Plugin) PreFilter(context.Context, fwk.CycleState, *v1.Pod, []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	return nil, fwk.NewStatus(fwk.Skip)
}

// PreFilterExtensions implements fwk.PreFilterPlugin.
func (*Plugin) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

// Reserve gets the pod's grant from the engine.
func (p *Plugin) Reserve(ctx context.Context, state fwk.CycleState, _ *v1.Pod, node string) *fwk.Status {
	c := cycleOf(state)
	var err error
	if c.assumed, err = p.Engine.Allocate(ctx, c.pod, node); err == nil {
		return nil
	}
	var refusal *engine.Refusal
	if errors.As(err, &refusal) && !refusal.Invalid {
		// The node has changed since it was offered, and another may do.
		err = cmp.Or(p.Engine.Wait(ctx, c.pod, nil), err)
	}
	return c.fail(err)
}

// Unreserve releases the grant. That is safe, because Bind fails only once the pod is certain not to be
// bound, and the engine is told of each write to a claim before it is made.
func (p *Plugin) Unreserve(ctx context.Context, state fwk.CycleState, _ *v1.Pod, _ string) {
	if c := cycleOf(state); c.assumed != nil {
		p.Engine.Release(ctx, c.assumed, cmp.Or(c.bindErr, errBeforeBind).Error())
	}
}

// Bind writes the claims too. As a PreBind plugin, it would cost each pod a write of its nominated node.
func (p *Plugin) Bind(_ context.Context, state fwk.CycleState, pod *v1.Pod, _ string) *fwk.Status {
	c := cycleOf(state)
	c.bindErr = p.Claims.WithClaims(pod, c.assumed, func(latest *v1.Pod) error { return p.Binder.Bind(latest, c.assumed) })
	if errors.Is(c.bindErr, bind.ErrDeposed) {
		p.OnDeposed(c.bindErr)
	}
	return fwk.AsStatus(c.bindErr)
}

// EventsToRegister asks only for edits of the waiting pod itself, which may mend a malformed one or give
// it its PodGroup or claims. The engine announces every other change that lets a pod fit.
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
	// A nomination may be another writer's, or an outdated one that the last attempt did not see.
	if before.Status.NominatedNodeName != after.Status.NominatedNodeName ||
		!resourceclaim.PodStatusEqual(before.Status.ResourceClaimStatuses, after.Status.ResourceClaimStatuses) {
		return fwk.Queue, nil
	}
	if before.Generation == after.Generation && maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations) {
		return fwk.QueueSkip, nil
	}
	return fwk.Queue, nil
}
