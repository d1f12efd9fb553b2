package review

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

// The filters whose rules the engine applies too.
var sharedRules = []string{names.NodeResourcesFit, names.NodeAffinity, names.NodeUnschedulable, names.TaintToleration}

// A checker runs kube-scheduler's filters on proposals. Only one goroutine uses it.
type checker struct {
	pods corelisters.PodLister
	view *view
	// By scheduler name.
	filters  map[string]framework.Framework
	promises promises
}

// A verdict is what the filters think of a proposal.
type verdict struct {
	vetoes []*berthv1.Veto
	// A veto is over something that the engine has checked, so kube-scheduler's cache may just be behind.
	doubtful bool
}

func newChecker(ctx context.Context, sched *scheduler.Scheduler, profiles []config.KubeSchedulerProfile, pods corelisters.PodLister) (*checker, error) {
	c := &checker{pods: pods, view: newView(sched.Cache), filters: map[string]framework.Framework{}, promises: promises{}}
	for _, profile := range profiles {
		filters, err := copyFilters(ctx, sched.Profiles[profile.SchedulerName], profile.PluginConfig, c.view)
		if err != nil {
			return nil, err
		}
		c.filters[profile.SchedulerName] = filters
	}
	return c, nil
}

func (c *checker) check(ctx context.Context, proposal *berthv1.Proposal) (verdict, error) {
	var result verdict
	if err := c.prepareView(klog.FromContext(ctx), proposal); err != nil {
		return result, err
	}
	for _, placement := range proposal.GetPlacements() {
		c.checkPlacement(ctx, placement, len(proposal.GetEvictions()) > 0, &result)
	}
	return result, nil
}

func (c *checker) prepareView(logger klog.Logger, proposal *berthv1.Proposal) error {
	if err := c.view.refresh(logger); err != nil {
		return err
	}
	departures := slices.Clone(proposal.GetLeaving())
	for _, eviction := range proposal.GetEvictions() {
		departures = append(departures, kube.VictimOf(eviction))
	}
	for _, ref := range departures {
		if pod := kube.FindPod(c.pods, ref); pod != nil {
			c.view.remove(logger, pod)
		}
	}
	c.promises.forget(proposal)
	c.promises.addTo(c.view, c.pods)
	return nil
}

func (c *checker) checkPlacement(ctx context.Context, placement *berthv1.Placement, evicts bool, result *verdict) {
	// The later members of a vetoed plan will move, and so will whatever these filters saw of them.
	moot := len(result.vetoes) > 0
	veto := func(reason string, otherNodes ...string) {
		result.vetoes = append(result.vetoes, &berthv1.Veto{Pod: placement.GetPod(), Nodes: append(otherNodes, placement.GetNode()), Reason: reason})
	}
	pod := kube.FindPod(c.pods, placement.GetPod())
	if pod == nil || c.filters[pod.Spec.SchedulerName] == nil {
		veto("the pod is gone, or belongs to another scheduler")
		return
	}
	node, err := c.view.Get(placement.GetNode())
	if err != nil {
		veto("the node is gone")
		result.doubtful = true
		return
	}
	if moot && followsOtherPods(pod) {
		return
	}
	attempt := newTrial(ctx, c.filters[pod.Spec.SchedulerName], pod)
	status := attempt.on(ctx, node)
	switch {
	case status.IsSuccess():
		c.view.add(pod, placement.GetNode())
	case !moot || isLasting(status):
		// On another node the engine would pick other victims, whose leaving may cure a lesser failure.
		veto(status.Message(), c.otherFailures(ctx, attempt, node, moot || evicts)...)
		result.doubtful = result.doubtful || slices.Contains(sharedRules, status.Plugin())
	}
}

func (c *checker) otherFailures(ctx context.Context, attempt *trial, proposed fwk.NodeInfo, lastingOnly bool) (nodes []string) {
	attempt.ignoreResources()
	for _, node := range c.view.nodes {
		if status := attempt.on(ctx, node); node != proposed && (isLasting(status) || !lastingOnly && !status.IsSuccess()) {
			nodes = append(nodes, node.Node().Name)
		}
	}
	return nodes
}

// isLasting says whether a node would fail whoever left it.
func isLasting(status *fwk.Status) bool { return status.Code() == fwk.UnschedulableAndUnresolvable }

func followsOtherPods(pod *v1.Pod) bool {
	return pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAffinity != nil
}
