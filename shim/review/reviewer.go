// Package review checks the engine's proposals for gangs and evictions against the filters that
// kube-scheduler still runs, such as those for volumes.
package review

import (
	"context"
	"slices"
	"time"

	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"berth.dev/berth/shim/evict"
	"berth.dev/berth/shim/gen/berthv1"
)

const (
	// How long to wait for kube-scheduler's cache. It gets each change from the same informer as the
	// engine, but may get it later.
	cacheLag = 250 * time.Millisecond
	// The engine drops a proposal that has had no answer by then.
	proposalLifetime = time.Minute
)

// Config is what a Reviewer works with.
type Config struct {
	Engine    berthv1.SchedulerClient
	Scheduler *scheduler.Scheduler
	Profiles  []config.KubeSchedulerProfile
	Pods      corelisters.PodLister
	Evictor   *evict.Evictor
}

// Reviewer answers proposals in order, and has the victims of the accepted ones evicted.
type Reviewer struct {
	config  Config
	checker *checker
	queue   workqueue.TypedInterface[*submission]
}

type submission struct {
	// Done once the stream that brought the proposal has ended, and the proposal with it.
	stream   context.Context
	epoch    uint64
	proposal *berthv1.Proposal
	arrival  time.Time
}

// New returns a Reviewer. Call it before the informers start.
func New(ctx context.Context, config Config) (*Reviewer, error) {
	checker, err := newChecker(ctx, config.Scheduler, config.Profiles, config.Pods)
	if err != nil {
		return nil, err
	}
	return &Reviewer{config: config, checker: checker, queue: workqueue.NewTyped[*submission]()}, nil
}

// Submit queues the proposals of an announcement, and never blocks.
func (r *Reviewer) Submit(stream context.Context, announcement *berthv1.WatchResponse) {
	for _, proposal := range announcement.GetProposals() {
		r.queue.Add(&submission{stream, announcement.GetEpoch(), proposal, time.Now()})
	}
}

// Run reviews until ctx is done.
func (r *Reviewer) Run(ctx context.Context) {
	context.AfterFunc(ctx, r.queue.ShutDown)
	for {
		next, shutDown := r.queue.Get()
		if shutDown {
			return
		}
		accepted, err := r.review(next)
		if err != nil && next.stream.Err() == nil {
			klog.FromContext(ctx).Error(err, "Could not review a proposal; it will lapse", "proposal", next.proposal.GetId())
		}
		if accepted {
			// Do not use the stream's context: stopping halfway would leave a victim gang partly
			// evicted.
			go r.clearRoom(ctx, next.proposal)
		}
		r.queue.Done(next)
	}
}

func (r *Reviewer) review(s *submission) (accepted bool, _ error) {
	ctx, cancel := context.WithDeadline(s.stream, s.arrival.Add(proposalLifetime))
	defer cancel()
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	result := r.checker.check(ctx, s.proposal)
	if result.doubtful {
		time.Sleep(time.Until(s.arrival.Add(cacheLag)))
		result = r.checker.check(ctx, s.proposal)
	}
	if len(result.vetoes) == 0 {
		result.vetoes = vetoesFor(s.proposal, r.config.Evictor.Rehearse(ctx, s.proposal.GetEvictions()))
	}
	response, err := r.config.Engine.Review(ctx, &berthv1.ReviewRequest{
		ProposalId: s.proposal.GetId(), Vetoes: result.vetoes, Epoch: s.epoch,
	})
	klog.FromContext(ctx).V(3).Info("Reviewed a proposal", "proposal", s.proposal.GetId(), "vetoes", len(result.vetoes), "accepted", response.GetAccepted())
	return response.GetAccepted(), err
}

// vetoesFor vetoes the placements that depend on a victim that cannot be evicted.
func vetoesFor(proposal *berthv1.Proposal, refusal *evict.Refusal) (vetoes []*berthv1.Veto) {
	if refusal == nil {
		return nil
	}
	onItsNode := func(placement *berthv1.Placement) bool { return placement.GetNode() == refusal.Victim.Spec.NodeName }
	// A victim on none of the proposed nodes is evicted as part of its gang, which may be in the way on
	// any of them.
	anywhere := !slices.ContainsFunc(proposal.GetPlacements(), onItsNode)
	for _, placement := range proposal.GetPlacements() {
		if anywhere || onItsNode(placement) {
			vetoes = append(vetoes, &berthv1.Veto{Pod: placement.GetPod(), Nodes: []string{placement.GetNode()}, Reason: refusal.Error()})
		}
	}
	return vetoes
}

func (r *Reviewer) clearRoom(ctx context.Context, proposal *berthv1.Proposal) {
	if refusal := r.config.Evictor.Evict(ctx, proposal.GetEvictions()); refusal != nil {
		klog.FromContext(ctx).Error(refusal, "A victim stays, so its plan will lapse", "proposal", proposal.GetId())
	}
}
