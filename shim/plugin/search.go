package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"berth.dev/berth/shim/engine"
	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
)

// How many nodes to ask the engine for. Nearly every pod takes the best node, so a longer list is asked
// for only when the filters have refused all of a shorter one.
var listLengths = []uint32{1, 32, math.MaxUint32}

// schedulePod replaces kube-scheduler's search for a node. The pod gets the first node, in the engine's
// order, that passes the profile's filters. If there is none, it waits in the engine's scheduling queue.
func (p *Plugin) schedulePod(ctx context.Context, profile framework.Framework, state fwk.CycleState, queued *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
	message, err := wire.Pod(queued.Pod)
	if err != nil {
		return scheduler.ScheduleResult{}, err
	}
	s := &search{
		engine: p.Engine, extenders: p.extenders, profile: profile, state: state,
		pod: queued.Pod, cycle: &cycle{pod: message}, tried: sets.New[string](),
		diagnosis: framework.Diagnosis{NodeToStatus: framework.NewDefaultNodeToStatus(), UnschedulablePlugins: sets.New(Name)},
	}
	state.Write(cycleKey, s.cycle)
	if refusal := cmp.Or(p.Groups.hold(s.pod), p.Members.hold(s.pod)); refusal != nil {
		// The engine is not asked, as it would plan for the pod before it knows the pod's whole job.
		s.diagnosis.NodeToStatus.SetAbsentNodesStatus(s.cycle.fail(refusal).WithPlugin(Name))
		return scheduler.ScheduleResult{}, &framework.FitError{Pod: s.pod, Diagnosis: s.diagnosis}
	}
	p.Flush(ctx, s.pod)

	node, err := s.findNode(ctx)
	switch {
	case node != "":
		return scheduler.ScheduleResult{SuggestedHost: node, EvaluatedNodes: len(s.tried), FeasibleNodes: 1}, nil
	case err == nil || errors.As(err, &s.cycle.refusal):
		err = s.leaveWaiting(ctx)
	}
	return scheduler.ScheduleResult{}, err
}

// A search is one attempt to find a node for a pod.
type search struct {
	engine    *engine.Client
	extenders []fwk.Extender
	profile   framework.Framework
	state     fwk.CycleState
	pod       *v1.Pod
	cycle     *cycle

	// The nodes that the engine has offered so far.
	tried sets.Set[string]
	// The nodes that the PreFilter plugins allow. They run when the engine first offers a node.
	allowed   *fwk.PreFilterResult
	diagnosis framework.Diagnosis
}

// findNode returns an *engine.Refusal if the engine offers no node, and nothing if the filters refuse all
// that it offers.
func (s *search) findNode(ctx context.Context) (string, error) {
	if nominated := s.pod.Status.NominatedNodeName; nominated != "" {
		// If this call fails, so does the next, which is about all nodes.
		offers, _ := s.engine.Filter(ctx, s.cycle.pod, []string{nominated}, 1)
		if node, err := s.firstToPass(ctx, offers); node != "" || err != nil {
			return node, err
		}
	}
	for _, length := range listLengths {
		offers, err := s.engine.Filter(ctx, s.cycle.pod, nil, length)
		if err != nil {
			return "", err
		}
		node, err := s.firstToPass(ctx, offers)
		if node != "" || err != nil || int64(len(offers)) < int64(length) || s.failedPreFilter() {
			return node, err
		}
	}
	return "", nil
}

func (s *search) failedPreFilter() bool { return s.diagnosis.PreFilterMsg != "" }

func (s *search) firstToPass(ctx context.Context, offers []*berthv1.NodeScore) (string, error) {
	if len(offers) > 0 && len(s.tried) == 0 && !s.failedPreFilter() {
		if err := s.preFilter(ctx); err != nil {
			return "", err
		}
	}
	for _, offer := range offers {
		name := offer.GetNode()
		if s.failedPreFilter() || s.tried.Has(name) {
			continue
		}
		s.tried.Insert(name)
		node, err := s.profile.SnapshotSharedLister().NodeInfos().Get(name)
		if err != nil {
			continue // It has yet to reach kube-scheduler's snapshot.
		}
		status := s.filter(ctx, node)
		if status.IsSuccess() {
			return name, nil
		}
		if !status.IsRejected() {
			return "", status.AsError()
		}
		s.diagnosis.NodeToStatus.Set(name, status)
		s.diagnosis.AddPluginStatus(status)
	}
	return "", nil
}

func (s *search) preFilter(ctx context.Context) error {
	allowed, status, narrowing := s.profile.RunPreFilterPlugins(ctx, s.state, s.pod)
	s.allowed = allowed
	s.diagnosis.UnschedulablePlugins.Insert(narrowing.UnsortedList()...)
	if !status.IsRejected() {
		return status.AsError()
	}
	s.diagnosis.PreFilterMsg = cmp.Or(status.Message(), status.Plugin())
	s.diagnosis.NodeToStatus.SetAbsentNodesStatus(status)
	s.diagnosis.AddPluginStatus(status)
	return nil
}

func (s *search) filter(ctx context.Context, node fwk.NodeInfo) *fwk.Status {
	name := node.Node().Name
	if !s.allowed.AllNodes() && !s.allowed.NodeNames.Has(name) {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "node(s) were ruled out by a PreFilter plugin")
	}
	// Leave out the nominated pods. The engine has allowed for them, and kube-scheduler would count their
	// room twice while their victims are still there.
	if status := s.profile.RunFilterPlugins(ctx, s.state, s.pod, node); !status.IsSuccess() {
		return status
	}
	for _, extender := range s.extenders {
		if !extender.IsFilter() || !extender.IsInterested(s.pod) {
			continue
		}
		passed, failed, unresolvable, err := extender.Filter(s.pod, []fwk.NodeInfo{node})
		if err != nil && !extender.IsIgnorable() {
			return fwk.AsStatus(err)
		}
		if err == nil && len(passed) == 0 {
			reason := cmp.Or(unresolvable[name], failed[name], "node(s) were refused by an extender")
			return fwk.NewStatus(fwk.Unschedulable, reason).WithPlugin(framework.ExtenderName)
		}
	}
	return nil
}

// leaveWaiting asks the engine to announce the pod when it fits on a node that the filters have not ruled
// out. The filters requeue the pod themselves when their nodes change. It returns why the pod has no node.
func (s *search) leaveWaiting(ctx context.Context) error {
	nodes, err := s.profile.SnapshotSharedLister().NodeInfos().List()
	if err != nil {
		return err
	}
	var ruledOut []string
	if refusal := s.cycle.refusal; refusal != nil {
		s.diagnosis.NodeToStatus.SetAbsentNodesStatus(s.cycle.fail(refusal).WithPlugin(Name))
	} else {
		var notOffered []string
		for _, node := range nodes {
			if name := node.Node().Name; s.failedPreFilter() || s.tried.Has(name) {
				ruledOut = append(ruledOut, name)
			} else {
				notOffered = append(notOffered, name)
			}
		}
		s.explainNotOffered(ctx, notOffered)
	}
	if s.cycle.refusal == nil || !s.cycle.refusal.Invalid {
		if err := s.engine.Wait(ctx, s.cycle.pod, ruledOut); err != nil {
			return err
		}
	}
	return &framework.FitError{Pod: s.pod, NumAllNodes: len(nodes), Diagnosis: s.diagnosis}
}

// explainNotOffered adds to kube-scheduler's failure message why the engine did not offer these nodes.
func (s *search) explainNotOffered(ctx context.Context, nodes []string) {
	if len(nodes) == 0 {
		return
	}
	reason := "node(s) were refused by Berth"
	var refusal *engine.Refusal
	if _, err := s.engine.Filter(ctx, s.cycle.pod, nodes, 1); errors.As(err, &refusal) {
		reason = fmt.Sprintf("%s (%s)", reason, refusal.Reason)
	}
	s.diagnosis.NodeToStatus.SetAbsentNodesStatus(fwk.NewStatus(fwk.UnschedulableAndUnresolvable, reason))
}
