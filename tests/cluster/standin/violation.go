package standin

import "fmt"

// Kind classifies a Violation.
type Kind string

const (
	// Overbooked means that a card was promised more memory, compute or containers than it has, or
	// one MIG slice twice. So with a DRA device, its capacities and its counters.
	Overbooked Kind = "a card is overbooked"
	// WrongPod means that the protocol led the device plugin to the grant of another pod.
	WrongPod Kind = "a pod got another's grant"
	// BadGrant means that a scheduler bound a pod whose grant is missing or cannot be used.
	BadGrant Kind = "a grant is unusable"
)

// Violation is a fault of whoever placed a pod. The stand-in also fails that pod.
type Violation struct {
	Kind Kind
	Node string
	// Pod is namespace/name.
	Pod    string
	Detail string
}

func (v Violation) Error() string {
	return fmt.Sprintf("%s: pod %s on node %s: %s", v.Kind, v.Pod, v.Node, v.Detail)
}

// A rejection is why a node will not run a pod.
type rejection struct {
	reason, message string
	// Empty if nobody is at fault.
	violation Kind
}

func allocationFailure(violation Kind, format string, args ...any) *rejection {
	return &rejection{"UnexpectedAdmissionError", fmt.Sprintf(format, args...), violation}
}
