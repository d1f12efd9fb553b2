package plugin

import (
	"context"
	"errors"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/engine"
	"berth.dev/berth/shim/kube"
)

// ReasonHeld is the reason in the PodScheduled condition of a pod that more nodes would not help.
// cluster-autoscaler and Karpenter act only on Unschedulable.
const ReasonHeld = "Held"

// Only the engine's refusal nominates a node. After any other failure the engine keeps no room for the
// pod, but cluster-autoscaler would.
var noNomination = &fwk.NominatingInfo{NominatingMode: fwk.ModeOverride}

// handleFailure wraps kube-scheduler's failure handler to limit its events, and replaces it when the
// engine refused the pod. The stock handler would bury the engine's reason in a count of nodes, and use
// it as a format string.
func handleFailure(upstream scheduler.FailureHandlerFn, pending queue.SchedulingQueue) scheduler.FailureHandlerFn {
	throttle := kube.NewThrottle()
	return func(ctx context.Context, profile framework.Framework, pod *framework.QueuedPodInfo, status *fwk.Status, _ *fwk.NominatingInfo, start time.Time) {
		profile = withRecorder(profile, throttle.Recorder(profile.EventRecorder()))
		var misfit *framework.FitError
		var refusal *engine.Refusal
		if !errors.As(status.AsError(), &misfit) || !errors.As(pluginError(misfit), &refusal) {
			upstream(ctx, profile, pod, status, noNomination, start)
			return
		}
		metrics.PodUnschedulable(profile.ProfileName(), metrics.SinceInSeconds(start))
		// Copy it: an update that began before the pod left the queue may still read the original.
		pod = ptr.To(*pod)
		pod.UnschedulablePlugins, pod.PendingPlugins = misfit.Diagnosis.UnschedulablePlugins, nil
		if current := requeue(ctx, profile, pending, pod); current != nil {
			explain(ctx, profile, current, refusal)
		}
	}
}

// pluginError returns the error with which the engine refused every node, or in Reserve the chosen one.
func pluginError(misfit *framework.FitError) error {
	nodes := misfit.Diagnosis.NodeToStatus
	status := nodes.AbsentNodesStatus()
	if status.Plugin() != Name && nodes.Len() == 1 {
		nodes.ForEachExplicitNode(func(_ string, onlyNode *fwk.Status) { status = onlyNode })
	}
	return status.AsError()
}

// requeue returns the pod's latest version, or nil if it no longer needs scheduling.
func requeue(ctx context.Context, profile framework.Framework, pending queue.SchedulingQueue, queued *framework.QueuedPodInfo) *v1.Pod {
	logger := klog.FromContext(ctx)
	current, err := profile.SharedInformerFactory().Core().V1().Pods().Lister().Pods(queued.Pod.Namespace).Get(queued.Pod.Name)
	if err != nil || current.UID != queued.Pod.UID || current.Spec.NodeName != "" {
		pending.Done(queued.Pod.UID)
		return nil
	}
	// The only error is a malformed affinity term, which the engine reports.
	queued.PodInfo, _ = framework.NewPodInfo(current.DeepCopy())
	if err := pending.AddUnschedulablePodIfNotPresent(logger, queued, pending.SchedulingCycle()); err != nil {
		logger.Error(err, "Could not requeue the pod")
	}
	return current
}

// explain writes the refusal on the pod. A brief one changes only the nominated node.
func explain(ctx context.Context, profile framework.Framework, pod *v1.Pod, refusal *engine.Refusal) {
	logger := klog.FromContext(ctx)
	if !refusal.Brief {
		logger.V(2).Info("The engine refused the pod", "reason", refusal.Reason)
		kube.Warn(profile.EventRecorder(), pod, "FailedScheduling", refusal.Reason)
	}
	if status, changed := statusAfter(refusal, pod); changed {
		if err := schedutil.PatchPodStatus(ctx, profile.ClientSet(), pod.Name, pod.Namespace, &pod.Status, status); err != nil {
			logger.Error(err, "Could not update the pod's status")
		}
	}
}

func statusAfter(refusal *engine.Refusal, pod *v1.Pod) (status *v1.PodStatus, changed bool) {
	status = pod.Status.DeepCopy()
	status.NominatedNodeName = refusal.NominatedNode
	reason := v1.PodReasonUnschedulable
	if refusal.Held {
		reason = ReasonHeld
	}
	changed = !refusal.Brief && podutil.UpdatePodCondition(status, &v1.PodCondition{
		Type:               v1.PodScheduled,
		Status:             v1.ConditionFalse,
		Reason:             reason,
		Message:            refusal.Reason,
		ObservedGeneration: podutil.CalculatePodConditionObservedGeneration(&pod.Status, pod.Generation, v1.PodScheduled),
	})
	return status, changed || status.NominatedNodeName != pod.Status.NominatedNodeName
}

func withRecorder(profile framework.Framework, recorder events.EventRecorderLogger) framework.Framework {
	return wrappedProfile{profile, recorder}
}

type wrappedProfile struct {
	framework.Framework
	recorder events.EventRecorderLogger
}

func (p wrappedProfile) EventRecorder() events.EventRecorderLogger { return p.recorder }
