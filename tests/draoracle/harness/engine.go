// Package harness gives the same DRA objects to a real `berth serve` and to Kubernetes' allocator.
package harness

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
	"berth.dev/berth/tests/program"
)

// Engine is a real `berth serve`.
type Engine struct {
	t      testing.TB
	client berthv1.SchedulerClient
}

// NewEngine starts an engine with an empty cluster.
func NewEngine(t testing.TB) *Engine {
	_, address := program.Serve(t)
	e := &Engine{t: t, client: program.Scheduler(t, address)}
	e.Snapshot()
	return e
}

// Snapshot replaces the engine's objects.
func (e *Engine) Snapshot(objects ...Object) {
	stream, err := e.client.Sync(e.t.Context())
	require.NoError(e.t, err)
	changes := e.encode(objects, nil)
	changes.SchedulerNames = []string{schedulerName}
	require.NoError(e.t, stream.Send(&berthv1.SyncRequest{Changes: changes, SnapshotComplete: true}))
	require.NoError(e.t, stream.CloseSend())
	_, err = stream.Recv()
	require.NoError(e.t, err)
	_, err = stream.Recv()
	require.ErrorIs(e.t, err, io.EOF)
	e.Put() // Unlike Sync, it waits until the selectors are evaluated.
}

// Put adds or replaces objects.
func (e *Engine) Put(objects ...Object) []*berthv1.Problem { return e.Apply(objects, nil) }

// Apply deletes some objects, and then adds or replaces others.
func (e *Engine) Apply(updated, deleted []Object) []*berthv1.Problem {
	response, err := e.client.Apply(e.t.Context(), &berthv1.ApplyRequest{Changes: e.encode(updated, deleted)})
	require.NoError(e.t, err)
	return response.GetProblems()
}

// Filter lists the nodes that fit a pod which was put before. No nodes means all.
func (e *Engine) Filter(pod *v1.Pod, limit uint32, nodes ...string) *berthv1.FilterResponse {
	response, err := e.client.Filter(e.t.Context(), &berthv1.FilterRequest{Subject: &berthv1.FilterRequest_PodRef{PodRef: refOf(pod)}, Limit: limit, Nodes: nodes})
	require.NoError(e.t, err)
	return response
}

// Allocate sends the pod whole, and takes the best node if given none.
func (e *Engine) Allocate(pod *v1.Pod, node string) *berthv1.AllocateResponse {
	message, err := wire.Pod(pod)
	require.NoError(e.t, err)
	response, err := e.client.Allocate(e.t.Context(), &berthv1.AllocateRequest{Subject: &berthv1.AllocateRequest_Pod{Pod: message}, Node: node})
	require.NoError(e.t, err)
	return response
}

// Release gives back the pod's grant.
func (e *Engine) Release(pod *v1.Pod) {
	response, err := e.client.Release(e.t.Context(), &berthv1.ReleaseRequest{PodRef: refOf(pod)})
	require.NoError(e.t, err)
	require.True(e.t, response.GetReleased())
}

func (e *Engine) encode(updated, deleted []Object) *berthv1.Changes {
	m := &berthv1.Changes{}
	for _, object := range updated {
		switch o := object.(type) {
		case *v1.Pod:
			add(e.t, &m.Pods, wire.Pod, o)
		case *v1.Node:
			add(e.t, &m.Nodes, wire.Node, o)
		case *resourcev1.DeviceClass:
			add(e.t, &m.DeviceClasses, wire.DeviceClass, o)
		case *resourcev1.DeviceTaintRule:
			add(e.t, &m.DeviceTaintRules, wire.TaintRule, o)
		case *resourcev1.ResourceSlice:
			add(e.t, &m.ResourceSlices, wire.Slice, o)
		case *resourcev1.ResourceClaim:
			add(e.t, &m.ResourceClaims, wire.ResourceClaim, o)
		default:
			e.t.Fatalf("cannot send a %T", o)
		}
	}
	for _, object := range deleted {
		switch o := object.(type) {
		case *v1.Pod:
			m.DeletedPods = append(m.DeletedPods, refOf(o))
		case *v1.Node:
			m.DeletedNodes = append(m.DeletedNodes, o.Name)
		case *resourcev1.DeviceClass:
			m.DeletedDeviceClasses = append(m.DeletedDeviceClasses, o.Name)
		case *resourcev1.DeviceTaintRule:
			m.DeletedDeviceTaintRules = append(m.DeletedDeviceTaintRules, o.Name)
		case *resourcev1.ResourceSlice:
			m.DeletedResourceSlices = append(m.DeletedResourceSlices, o.Name)
		case *resourcev1.ResourceClaim:
			m.DeletedResourceClaims = append(m.DeletedResourceClaims, o.Namespace+"/"+o.Name)
		default:
			e.t.Fatalf("cannot delete a %T", o)
		}
	}
	return m
}

func add[O, M any](t testing.TB, messages *[]M, convert func(O) (M, error), object O) {
	message, err := convert(object)
	require.NoError(t, err)
	*messages = append(*messages, message)
}

func refOf(pod *v1.Pod) *berthv1.PodRef {
	return &berthv1.PodRef{Namespace: pod.Namespace, Name: pod.Name, Uid: string(pod.UID)}
}
