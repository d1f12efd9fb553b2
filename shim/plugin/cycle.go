package plugin

import (
	"errors"

	fwk "k8s.io/kube-scheduler/framework"

	"berth.dev/berth/shim/engine"
	"berth.dev/berth/shim/gen/berthv1"
)

const cycleKey fwk.StateKey = Name

// A cycle is what the plugin knows during one attempt to schedule a pod.
type cycle struct {
	pod     *berthv1.Pod
	refusal *engine.Refusal
	assumed *engine.AssumedPod
	bindErr error
}

// Clone shares the cycle, because copies of the state only read it.
func (c *cycle) Clone() fwk.StateData { return c }

// cycleOf returns the cycle that schedulePod stored before any plugin ran.
func cycleOf(state fwk.CycleState) *cycle {
	data, _ := state.Read(cycleKey)
	return data.(*cycle)
}

// fail turns an error of the engine into a status, and remembers a refusal.
func (c *cycle) fail(err error) *fwk.Status {
	if errors.As(err, &c.refusal) {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable).WithError(c.refusal)
	}
	return fwk.AsStatus(err)
}
