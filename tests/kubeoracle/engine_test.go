package kubeoracle

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
	"berth.dev/berth/tests/program"
)

// engine is a real `berth serve`.
type engine struct {
	t      *testing.T
	client berthv1.SchedulerClient
	stream berthv1.Scheduler_SyncClient
}

func newEngine(t *testing.T) *engine {
	_, address := program.Serve(t)
	return &engine{t: t, client: program.Scheduler(t, address)}
}

// snapshot replaces the engine's objects through a new Sync stream.
func (e *engine) snapshot(objects []object) {
	var err error
	if e.stream != nil {
		require.NoError(e.t, e.stream.CloseSend())
		_, err = e.stream.Recv()
		require.ErrorIs(e.t, err, io.EOF)
	}
	e.stream, err = e.client.Sync(e.t.Context())
	require.NoError(e.t, err)
	var changes []change
	for _, o := range objects {
		changes = append(changes, change{object: o})
	}
	message := e.encode(changes)
	message.SchedulerNames = []string{"berth"}
	e.send(&berthv1.SyncRequest{Changes: message, SnapshotComplete: true})
}

func (e *engine) sync(changes []change) { e.send(&berthv1.SyncRequest{Changes: e.encode(changes)}) }

func (e *engine) send(request *berthv1.SyncRequest) {
	require.NoError(e.t, e.stream.Send(request))
	response, err := e.stream.Recv()
	require.NoError(e.t, err)
	require.Empty(e.t, response.GetProblems())
}

func (e *engine) apply(changes []change) {
	response, err := e.client.Apply(e.t.Context(), &berthv1.ApplyRequest{Changes: e.encode(changes)})
	require.NoError(e.t, err)
	require.Empty(e.t, response.GetProblems())
}

func (e *engine) encode(changes []change) *berthv1.Changes {
	m := &berthv1.Changes{}
	for _, c := range changes {
		name := c.object.GetName()
		path := c.object.GetNamespace() + "/" + name
		switch o := c.object.(type) {
		case *v1.Pod:
			record(e.t, c, wire.Pod, &m.Pods, &m.DeletedPods, refOf(o))
		case *v1.Node:
			record(e.t, c, nodeMessage, &m.Nodes, &m.DeletedNodes, name)
		case *v1.Namespace:
			record(e.t, c, wire.Namespace, &m.Namespaces, &m.DeletedNamespaces, name)
		case *v1.PersistentVolume:
			record(e.t, c, wire.Volume, &m.PersistentVolumes, &m.DeletedPersistentVolumes, name)
		case *v1.PersistentVolumeClaim:
			record(e.t, c, wire.Claim, &m.PersistentVolumeClaims, &m.DeletedPersistentVolumeClaims, path)
		case *storagev1.StorageClass:
			record(e.t, c, wire.StorageClass, &m.StorageClasses, &m.DeletedStorageClasses, name)
		case *storagev1.CSIDriver:
			record(e.t, c, wire.CSIDriver, &m.CsiDrivers, &m.DeletedCsiDrivers, name)
		case *storagev1.CSINode:
			record(e.t, c, wire.CSINode, &m.CsiNodes, &m.DeletedCsiNodes, name)
		case *storagev1.CSIStorageCapacity:
			record(e.t, c, wire.StorageCapacity, &m.CsiStorageCapacities, &m.DeletedCsiStorageCapacities, path)
		default:
			e.t.Fatalf("cannot send a %T", o)
		}
	}
	return m
}

// record adds a change to one of the two lists of its kind.
func record[O object, M, K any](t *testing.T, c change, convert func(O) (M, error), updated *[]M, deleted *[]K, key K) {
	if c.deleted {
		*deleted = append(*deleted, key)
		return
	}
	message, err := convert(c.object.(O))
	require.NoError(t, err)
	*updated = append(*updated, message)
}

func nodeMessage(node *v1.Node) (*berthv1.Node, error) {
	if inPool(node) {
		return wire.Node(node)
	}
	return wire.OutsideNode(node)
}

func refOf(pod *v1.Pod) *berthv1.PodRef {
	return &berthv1.PodRef{Namespace: pod.Namespace, Name: pod.Name, Uid: string(pod.UID)}
}

// score sends the pod whole, and filter names it, so that both forms are checked.
func (e *engine) score(pod *v1.Pod) []*berthv1.NodeScore {
	message, err := wire.Pod(pod)
	require.NoError(e.t, err)
	response, err := e.client.Score(e.t.Context(), &berthv1.ScoreRequest{Subject: &berthv1.ScoreRequest_Pod{Pod: message}})
	require.NoError(e.t, err)
	return response.GetNodes()
}

func (e *engine) filter(pod *v1.Pod, limit uint32, nodes ...string) *berthv1.FilterResponse {
	response, err := e.client.Filter(e.t.Context(), &berthv1.FilterRequest{Subject: &berthv1.FilterRequest_PodRef{PodRef: refOf(pod)}, Limit: limit, Nodes: nodes})
	require.NoError(e.t, err)
	return response
}

// allocate takes the best node if given none.
func (e *engine) allocate(pod *v1.Pod, node string) *berthv1.AllocateResponse {
	response, err := e.client.Allocate(e.t.Context(), &berthv1.AllocateRequest{Subject: &berthv1.AllocateRequest_PodRef{PodRef: refOf(pod)}, Node: node})
	require.NoError(e.t, err)
	return response
}

func (e *engine) release(pod *v1.Pod) {
	response, err := e.client.Release(e.t.Context(), &berthv1.ReleaseRequest{PodRef: refOf(pod)})
	require.NoError(e.t, err)
	require.True(e.t, response.GetReleased())
}
