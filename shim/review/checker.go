package review

import (
	"context"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

// A checker runs kube-scheduler's filters on proposals. Only one goroutine uses it.
type checker struct {
	pods         corelisters.PodLister
	volumeClaims corelisters.PersistentVolumeClaimLister
	view         *view
	// By scheduler name.
	filters  map[string]*filters
	promises promises
	// The DRA claims that the members checked so far would have allocated.
	deviceClaims map[types.UID]*resourcev1.ResourceClaim
}

// A verdict is the result of running the filters on a proposal.
type verdict struct {
	vetoes  []*berthv1.Veto
	spreads []*berthv1.Spread
	// Whether a veto is for a rule that the engine has checked too, so that kube-scheduler's cache may
	// just be behind.
	doubtful bool
}

func newChecker(ctx context.Context, sched *scheduler.Scheduler, profiles []config.KubeSchedulerProfile, pods corelisters.PodLister) (*checker, error) {
	c := &checker{
		pods: pods, view: newView(sched.Cache), filters: map[string]*filters{}, promises: promises{},
		deviceClaims: map[types.UID]*resourcev1.ResourceClaim{},
	}
	for _, profile := range profiles {
		original := sched.Profiles[profile.SchedulerName]
		c.volumeClaims = original.SharedInformerFactory().Core().V1().PersistentVolumeClaims().Lister()
		copied, err := copyFilters(ctx, original, profile.PluginConfig, c.view, privateDevices{original.SharedDRAManager(), c.deviceClaims})
		if err != nil {
			return nil, err
		}
		c.filters[profile.SchedulerName] = copied
	}
	return c, nil
}

func (c *checker) check(ctx context.Context, proposal *berthv1.Proposal) (verdict, error) {
	if err := c.prepareView(klog.FromContext(ctx), proposal); err != nil {
		return verdict{}, err
	}
	walk := &walk{checker: c, evicts: len(proposal.GetEvictions()) > 0, unboundClaims: sets.New[string]()}
	for _, placement := range proposal.GetPlacements() {
		walk.checkPlacement(ctx, placement)
	}
	return walk.finish(ctx), nil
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
