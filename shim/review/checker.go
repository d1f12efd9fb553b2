package review

import (
	"context"
	"slices"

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
var sharedRules = []string{names.NodeResourcesFit, names.VolumeBinding, names.NodeVolumeLimits}

// A checker runs kube-scheduler's filters on proposals. Only one goroutine uses it.
type checker struct {
	pods corelisters.PodLister
	view *view
	// By scheduler name.
	filters map[string]framework.Framework
	// Whether a filter counts the pods of other nodes.
	readsAllNodes bool
}

// A verdict is the result of running the filters on a proposal.
type verdict struct {
	vetoes []*berthv1.Veto
	// Whether a veto is for a rule that the engine has checked too, so that kube-scheduler's cache may
	// just be behind.
	doubtful bool
}

func newChecker(ctx context.Context, sched *scheduler.Scheduler, profiles []config.KubeSchedulerProfile, pods corelisters.PodLister) (*checker, error) {
	c := &checker{pods: pods, view: newView(sched.Cache), filters: map[string]framework.Framework{}}
	for _, profile := range profiles {
		copied, err := copyFilters(ctx, sched.Profiles[profile.SchedulerName], profile.PluginConfig, c.view)
		if err != nil {
			return nil, err
		}
		c.filters[profile.SchedulerName] = copied
		c.readsAllNodes = c.readsAllNodes || slices.ContainsFunc(copied.ListPlugins().Filter.Enabled, func(p config.Plugin) bool { return p.Name == names.PodTopologySpread })
	}
	return c, nil
}

// check runs the filters for each member, on top of the members before it. The engine will move the
// members after a veto, so those take nothing from later ones.
func (c *checker) check(ctx context.Context, proposal *berthv1.Proposal) (result verdict) {
	c.prepareView(klog.FromContext(ctx), proposal)
	// Where else a refused member is tried. After the first, that is only where the first failed, so that a
	// review visits all nodes at most once.
	var suspects []fwk.NodeInfo
	for _, placement := range proposal.GetPlacements() {
		run, status := c.checkMember(ctx, placement, len(result.vetoes) == 0)
		if status.IsSuccess() {
			continue
		}
		veto := &berthv1.Veto{Pod: placement.GetPod(), Nodes: []string{placement.GetNode()}, Reason: status.Message()}
		if run != nil {
			if len(result.vetoes) == 0 {
				suspects = c.view.loadAll()
			}
			failing := run.failingAmong(ctx, suspects, len(proposal.GetEvictions()) > 0)
			for _, node := range failing {
				if name := node.Node().Name; name != placement.GetNode() {
					veto.Nodes = append(veto.Nodes, name)
				}
			}
			if len(result.vetoes) == 0 {
				suspects = failing
			}
		}
		result.vetoes = append(result.vetoes, veto)
		result.doubtful = result.doubtful || run == nil || slices.Contains(sharedRules, status.Plugin())
	}
	return result
}

// checkMember returns no run if the pod or its node is unknown. If `takesRoom`, a member that passes is
// added to the view.
func (c *checker) checkMember(ctx context.Context, placement *berthv1.Placement, takesRoom bool) (*filterRun, *fwk.Status) {
	pod := kube.FindPod(c.pods, placement.GetPod())
	if pod == nil || c.filters[pod.Spec.SchedulerName] == nil {
		return nil, fwk.NewStatus(fwk.Unschedulable, "the pod is gone, or belongs to another scheduler")
	}
	node, err := c.view.Get(placement.GetNode())
	if err != nil {
		return nil, fwk.NewStatus(fwk.Unschedulable, "the node is gone")
	}
	run := newFilterRun(ctx, c.filters[pod.Spec.SchedulerName], pod)
	status := run.on(ctx, node)
	if status.IsSuccess() && takesRoom {
		addTo(pod, node)
	}
	return run, status
}

func (c *checker) prepareView(logger klog.Logger, proposal *berthv1.Proposal) {
	c.view.reset()
	if c.readsAllNodes {
		c.view.loadAll()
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
}
