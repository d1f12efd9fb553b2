package plugin

import (
	"errors"

	fwk "k8s.io/kube-scheduler/framework"

	"berth.dev/berth/shim/engine"
	"berth.dev/berth/shim/gen/berthv1"
)

const (
	cycleKey   fwk.StateKey = Name
	notOffered              = "node(s) were refused by Berth"
)

// A cycle is what the plugin knows during one attempt to schedule a pod.
type cycle struct {
	pod *berthv1.Pod
	// Whether the pod is on the wide path, where the in-tree plugins choose among all the nodes on which
	// it fits.
	wide bool
	// By node.
	offers  map[string]offer
	refusal *engine.Refusal
	assumed *engine.AssumedPod
	bindErr error
}

type offer struct {
	// Zero is best.
	rank  int
	score int64
}

// Clone shares the cycle, because copies of the state only read it.
func (c *cycle) Clone() fwk.StateData { return c }

// cycleOf returns the cycle that schedulePod stored before any plugin ran.
func cycleOf(state fwk.CycleState) *cycle {
	data, _ := state.Read(cycleKey)
	return data.(*cycle)
}

func (c *cycle) setOffers(bestFirst []*berthv1.NodeScore) {
	c.offers = make(map[string]offer, len(bestFirst))
	for rank, node := range bestFirst {
		c.offers[node.GetNode()] = offer{rank, node.GetScore()}
	}
}

// fail turns an error of the engine into a status, and remembers a refusal.
func (c *cycle) fail(err error) *fwk.Status {
	if errors.As(err, &c.refusal) {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable).WithError(c.refusal)
	}
	return fwk.AsStatus(err)
}
