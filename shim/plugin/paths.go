package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"berth.dev/berth/shim/engine"
	"berth.dev/berth/shim/kube"
	"berth.dev/berth/shim/wire"
)

type schedulePodFunc = func(context.Context, framework.Framework, fwk.CycleState, *framework.QueuedPodInfo) (scheduler.ScheduleResult, error)

// schedulePod wraps kube-scheduler's search for a node. It first tries only the engine's best nodes (the
// short path). If those fail, it tries every node that fits (the wide path). If those fail too, the pod
// waits in the engine's scheduling queue.
func (p *Plugin) schedulePod(search schedulePodFunc) schedulePodFunc {
	return func(ctx context.Context, profile framework.Framework, state fwk.CycleState, queued *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		pod := queued.Pod
		message, err := wire.Pod(pod)
		if err != nil {
			return scheduler.ScheduleResult{}, err
		}
		c := &cycle{pod: message, wide: needsWidePath(pod)}
		state.Write(cycleKey, c)
		p.Flush(ctx)

		result, err := search(ctx, profile, state, queued)
		if !c.wide && len(c.offers) > 0 && (err != nil || prefersToAvoid(ctx, pod, result.SuggestedHost, profile)) {
			c.wide, c.offers = true, nil
			result, err = search(ctx, profile, state, queued)
		}
		var misfit *framework.FitError
		if errors.As(err, &misfit) {
			err = cmp.Or(p.leaveWaiting(ctx, c, profile, misfit), err)
		}
		return result, err
	}
}

// needsWidePath says whether in-tree plugins are likely to have a say in where the pod goes.
func needsWidePath(pod *v1.Pod) bool {
	spec := &pod.Spec
	return pod.Status.NominatedNodeName != "" ||
		len(spec.TopologySpreadConstraints) > 0 ||
		kube.HasClaims(pod) ||
		hasAffinityBeyondEngine(spec.Affinity)
}

func hasAffinityBeyondEngine(affinity *v1.Affinity) bool {
	return affinity != nil && (affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil ||
		affinity.NodeAffinity != nil && len(affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0)
}

// prefersToAvoid says whether the node has a PreferNoSchedule taint that the pod does not tolerate.
func prefersToAvoid(ctx context.Context, pod *v1.Pod, nodeName string, profile framework.Framework) bool {
	node, err := profile.SnapshotSharedLister().NodeInfos().Get(nodeName)
	if err != nil {
		return false
	}
	isPreference := func(taint *v1.Taint) bool { return taint.Effect == v1.TaintEffectPreferNoSchedule }
	_, found := corehelpers.FindMatchingUntoleratedTaint(klog.FromContext(ctx), node.Node().Spec.Taints, pod.Spec.Tolerations,
		isPreference, utilfeature.DefaultFeatureGate.Enabled(features.TaintTolerationComparisonOperators))
	return found
}

// leaveWaiting asks the engine to announce the pod when it fits on a node that the in-tree plugins have
// not ruled out. Those plugins requeue the pod themselves when their nodes change.
func (p *Plugin) leaveWaiting(ctx context.Context, c *cycle, profile framework.Framework, misfit *framework.FitError) error {
	if c.refusal != nil {
		if c.refusal.Invalid {
			return nil
		}
		return p.Engine.Wait(ctx, c.pod, nil)
	}
	if len(c.offers) == 0 {
		return nil // An in-tree plugin refused the pod before the engine was asked.
	}
	nodes, err := profile.SnapshotSharedLister().NodeInfos().List()
	if err != nil {
		return err
	}
	// An offered node that is not yet in kube-scheduler's snapshot goes in neither list: no filter has
	// rejected it.
	var ruledOut, refused []string
	for _, node := range nodes {
		name := node.Node().Name
		if _, offered := c.offers[name]; offered {
			ruledOut = append(ruledOut, name)
		} else {
			refused = append(refused, name)
		}
	}
	p.explainRefused(ctx, c, refused, misfit)
	return p.Engine.Wait(ctx, c.pod, ruledOut)
}

// explainRefused adds to kube-scheduler's failure message why the engine did not offer the other nodes.
func (p *Plugin) explainRefused(ctx context.Context, c *cycle, refused []string, misfit *framework.FitError) {
	if len(refused) == 0 {
		return
	}
	_, err := p.Engine.Filter(ctx, c.pod, refused, 1)
	var refusal *engine.Refusal
	if errors.As(err, &refusal) {
		reason := fmt.Sprintf("%s (%s)", notOffered, refusal.Reason)
		misfit.Diagnosis.NodeToStatus.SetAbsentNodesStatus(fwk.NewStatus(fwk.UnschedulableAndUnresolvable, reason))
	}
}
