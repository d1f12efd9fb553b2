package review

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"
	baseversion "k8s.io/component-base/version"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

var (
	// The filters whose rules the engine applies too.
	sharedRules = []string{names.NodeResourcesFit, names.NodeAffinity, names.NodeUnschedulable, names.TaintToleration}
	// The filters for volumes and DRA devices, of which a node has a limited number.
	claimRules = []string{names.VolumeBinding, names.NodeVolumeLimits, names.DynamicResources}

	schedulerVersion = version.MustParse(baseversion.DefaultKubeBinaryVersion)
)

// A walk checks the placements of one proposal, each on top of those before it.
type walk struct {
	*checker
	evicts bool

	result  verdict
	spreads spreads
	// The members that passed, and have volumes or DRA devices reserved.
	reserved []member
	// Every member with claims, and whether one failed a claim rule on a node where another has claims.
	claimingRefs  []*berthv1.PodRef
	claimsCrowded bool
	unboundClaims sets.Set[string]
	// The first member that a filter refused. Its veto also covers the members that fail in the same
	// way.
	firstRefused *refusedMember
}

type member struct {
	run  *filterRun
	node string
}

type refusedMember struct {
	pod    *v1.Pod
	node   fwk.NodeInfo
	plugin string
	veto   *berthv1.Veto
}

func (r *refusedMember) standsFor(ctx context.Context, other *filterRun) bool {
	if r == nil || !areAlike(r.pod, other.pod) {
		return false
	}
	status := other.on(ctx, r.node)
	return !status.IsSuccess() && status.Plugin() == r.plugin
}

func (w *walk) veto(placement *berthv1.Placement, reason string, otherNodes ...string) *berthv1.Veto {
	veto := &berthv1.Veto{Pod: placement.GetPod(), Nodes: append(otherNodes, placement.GetNode()), Reason: reason}
	w.result.vetoes = append(w.result.vetoes, veto)
	return veto
}

func (w *walk) checkPlacement(ctx context.Context, placement *berthv1.Placement) {
	// After a veto the engine will move the later members too, so a failure that depends on other pods
	// no longer counts.
	moot := len(w.result.vetoes) > 0
	pod := kube.FindPod(w.pods, placement.GetPod())
	if pod == nil || w.filters[pod.Spec.SchedulerName] == nil {
		w.veto(placement, "the pod is gone, or belongs to another scheduler")
		return
	}
	w.spreads.addRulesOf(placement.GetPod(), pod)
	if kube.HasClaims(pod) {
		w.claimingRefs = append(w.claimingRefs, placement.GetPod())
	}
	node, err := w.view.Get(placement.GetNode())
	if err != nil {
		w.veto(placement, "the node is gone")
		w.result.doubtful = true
		return
	}
	attempt := newFilterRun(ctx, w.filters[pod.Spec.SchedulerName], w.withoutSharedClaims(pod))
	if w.firstRefused.standsFor(ctx, attempt) {
		w.firstRefused.veto.Alike = append(w.firstRefused.veto.Alike, placement.GetPod())
		return
	}
	if moot && followsOtherPods(pod) {
		return
	}
	status := attempt.on(ctx, node)
	if status.IsSuccess() {
		status = w.admit(ctx, attempt, placement.GetNode())
	}
	if !status.IsSuccess() && (!moot || isLasting(status)) {
		w.refuse(ctx, placement, attempt, node, status)
	}
}

func (w *walk) admit(ctx context.Context, attempt *filterRun, node string) *fwk.Status {
	if kube.HasClaims(attempt.pod) {
		if status := attempt.reserve(ctx, node); !status.IsSuccess() {
			attempt.releaseVolumes(ctx, node)
			return status
		}
		w.reserved = append(w.reserved, member{attempt, node})
	}
	w.view.add(attempt.pod, node)
	return nil
}

func (w *walk) refuse(ctx context.Context, placement *berthv1.Placement, attempt *filterRun, node fwk.NodeInfo, status *fwk.Status) {
	first := len(w.result.vetoes) == 0
	// Also veto the other nodes that fail. If the proposal evicts, veto only those that no eviction
	// could fix, as the engine would pick other victims there.
	veto := w.veto(placement, status.Message(), w.otherFailures(ctx, attempt, node, !first || w.evicts)...)
	switch plugin := status.Plugin(); {
	case slices.Contains(sharedRules, plugin):
		w.result.doubtful = true
	case slices.Contains(claimRules, plugin):
		w.claimsCrowded = w.claimsCrowded || slices.ContainsFunc(w.reserved, func(other member) bool { return other.node == placement.GetNode() })
	case first && plugin != "":
		w.firstRefused = &refusedMember{attempt.pod, node, plugin, veto}
	}
}

func (w *walk) otherFailures(ctx context.Context, attempt *filterRun, proposed fwk.NodeInfo, lastingOnly bool) (nodes []string) {
	attempt.ignoreResources()
	for _, node := range w.view.nodes {
		if status := attempt.on(ctx, node); node != proposed && (isLasting(status) || !lastingOnly && !status.IsSuccess()) {
			nodes = append(nodes, node.Node().Name)
		}
	}
	return nodes
}

// withoutSharedClaims drops the unbound volume claims that an earlier member has. Such a claim is tied to
// that member's node until its volume exists, which says nothing of where the volume can then be used.
func (w *walk) withoutSharedClaims(pod *v1.Pod) *v1.Pod {
	rest := *pod
	rest.Spec.Volumes = slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(volume v1.Volume) bool {
		if volume.PersistentVolumeClaim == nil {
			return false
		}
		claim, err := w.volumeClaims.PersistentVolumeClaims(pod.Namespace).Get(volume.PersistentVolumeClaim.ClaimName)
		if err != nil || claim.Spec.VolumeName != "" {
			return false
		}
		shared := w.unboundClaims.Has(claim.Name)
		w.unboundClaims.Insert(claim.Name)
		return shared
	})
	return &rest
}

// finish releases what the members have reserved, and returns the verdict.
func (w *walk) finish(ctx context.Context) verdict {
	for _, passed := range w.reserved {
		passed.run.releaseVolumes(ctx, passed.node)
	}
	clear(w.deviceClaims)
	if len(w.result.vetoes) > 0 {
		w.result.spreads = w.spreads.shared()
	}
	if w.claimsCrowded {
		w.result.spreads = append(w.result.spreads, &berthv1.Spread{Name: "volumes or devices", Pods: w.claimingRefs})
	}
	return w.result
}

// isLasting says whether the node would still fail after any eviction.
func isLasting(status *fwk.Status) bool { return status.Code() == fwk.UnschedulableAndUnresolvable }

func followsOtherPods(pod *v1.Pod) bool {
	return pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAffinity != nil
}

// areAlike says whether two pods look the same to the filters. It ignores labels, which often hold a
// member's index.
func areAlike(a, b *v1.Pod) bool {
	read := func(pod *v1.Pod) []any {
		spec := &pod.Spec
		claims := slices.DeleteFunc(slices.Clone(spec.Volumes), func(volume v1.Volume) bool { return !kube.IsClaim(volume) })
		// The only error is for a missing version.
		features, _ := nodedeclaredfeatures.DefaultFramework.InferForPodScheduling(&nodedeclaredfeatures.PodInfo{Spec: spec}, schedulerVersion)
		return []any{spec.Affinity, spec.TopologySpreadConstraints, spec.NodeSelector, spec.Tolerations, schedutil.GetHostPorts(pod), claims, spec.ResourceClaims, features.String()}
	}
	return equality.Semantic.DeepEqual(read(a), read(b))
}
