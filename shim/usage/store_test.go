package usage

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	k8stesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"

	"berth.dev/berth/shim/gen/berthv1"
)

// fakeEngine takes records of format 1, and offers those in counted that the caller lacks.
type fakeEngine struct {
	berthv1.SchedulerClient
	berthv1.InspectorClient
	loaded, counted []*berthv1.UsageRecord
}

func (e *fakeEngine) Apply(_ context.Context, request *berthv1.ApplyRequest, _ ...grpc.CallOption) (*berthv1.ApplyResponse, error) {
	record := request.GetChanges().GetUsageRecords()[0]
	if record.GetFormatVersion() != 1 {
		return &berthv1.ApplyResponse{Problems: []*berthv1.Problem{{Message: "another format"}}}, nil
	}
	e.loaded = append(e.loaded, record)
	return &berthv1.ApplyResponse{}, nil
}

func (e *fakeEngine) UsageRecords(_ context.Context, request *berthv1.UsageRecordsRequest, _ ...grpc.CallOption) (*berthv1.UsageRecordsResponse, error) {
	return &berthv1.UsageRecordsResponse{Records: slices.DeleteFunc(slices.Clone(e.counted), func(record *berthv1.UsageRecord) bool {
		return slices.ContainsFunc(request.GetStoredEndTimes(), func(end *timestamppb.Timestamp) bool { return proto.Equal(end, record.GetEndTime()) })
	})}, nil
}

func recordOf(day int64) *berthv1.UsageRecord {
	start := time.Unix(day*secondsPerDay, 0)
	return &berthv1.UsageRecord{FormatVersion: 1, StartTime: timestamppb.New(start), EndTime: timestamppb.New(start.Add(time.Hour))}
}

type bench struct {
	*testing.T
	client   *fake.Clientset
	recorder *events.FakeRecorder
}

func newBench(t *testing.T) bench { return bench{t, fake.NewClientset(), events.NewFakeRecorder(10)} }

func (b bench) leader(counted ...*berthv1.UsageRecord) (*keeper, *fakeEngine) {
	engine := &fakeEngine{counted: counted}
	return &keeper{Store: Store{Name: "u", ConfigMaps: b.client.CoreV1().ConfigMaps("ns"), Scheduler: engine, Inspector: engine, Recorder: b.recorder}}, engine
}

func (b bench) labelled(label string) []v1.ConfigMap {
	list, err := b.client.CoreV1().ConfigMaps("ns").List(b.Context(), metav1.ListOptions{LabelSelector: label})
	require.NoError(b, err)
	return list.Items
}

func (b bench) refuse(verb string) (allow func()) {
	refuses := true
	b.client.PrependReactor(verb, "configmaps", func(k8stesting.Action) (bool, runtime.Object, error) {
		return refuses, nil, errors.New("refused")
	})
	return func() { refuses = false }
}

func TestTheNextLeaderGetsTheLatestDaysFromABoundedNumberOfObjects(t *testing.T) {
	b := newBench(t)
	first, engine := b.leader()
	for day := range int64(2 * slots) {
		engine.counted = []*berthv1.UsageRecord{recordOf(day)}
		require.NoError(t, first.save(t.Context()))
	}
	assert.Len(t, b.labelled(Label), slots)

	next, engine := b.leader(recordOf(2*slots - 1))
	b.refuse("update")
	require.NoError(t, next.save(t.Context()), "a day that is stored is not written again")
	require.Len(t, engine.loaded, slots)
	for _, record := range engine.loaded {
		assert.GreaterOrEqual(t, record.GetStartTime().GetSeconds(), int64(slots*secondsPerDay))
	}
}

func TestNothingIsWrittenUntilTheHistoryHasBeenRead(t *testing.T) {
	b := newBench(t)
	k, _ := b.leader(recordOf(1))
	allow := b.refuse("list")
	require.Error(t, k.save(t.Context()))
	allow()
	assert.Empty(t, b.labelled(Label))

	allow = b.refuse("create")
	require.Error(t, k.save(t.Context()))
	allow()
	require.NoError(t, k.save(t.Context()))
	assert.Len(t, b.labelled(Label), 1)
}

func TestADamagedDayIsReportedOnceAndKeptAside(t *testing.T) {
	pack := func(record *berthv1.UsageRecord) []byte {
		data, err := encode(record)
		require.NoError(t, err)
		return data
	}
	whole, flipped := pack(recordOf(1)), pack(recordOf(1))
	flipped[len(flipped)/2] ^= 1
	for name, data := range map[string][]byte{
		"cut short":    whole[:len(whole)-3],
		"a bit wrong":  flipped,
		"text":         []byte("hello"),
		"newer format": pack(&berthv1.UsageRecord{FormatVersion: 2}),
		"too large":    pack(&berthv1.UsageRecord{FormatVersion: 1, Rows: []*berthv1.UsageRow{{Queue: string(make([]byte, maxRecordBytes))}}}),
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			k, _ := b.leader(recordOf(1), recordOf(2))
			require.NoError(t, k.save(t.Context()))
			damaged := b.labelled(Label)[0]
			damaged.BinaryData[DataKey] = data
			_, err := k.ConfigMaps.Update(t.Context(), &damaged, metav1.UpdateOptions{})
			require.NoError(t, err)

			allow := b.refuse("create")
			later := recordOf(2)
			later.EndTime.Seconds++
			k, engine := b.leader(recordOf(1), later)
			require.Error(t, k.save(t.Context()))
			saved, err := decode(b.labelled(Label)[1].BinaryData[DataKey])
			require.NoError(t, err)
			assert.Equal(t, later.GetEndTime().GetSeconds(), saved.GetEndTime().GetSeconds(), "other days are saved meanwhile")
			assert.Len(t, engine.loaded, 1)
			assert.Equal(t, data, b.labelled(Label)[0].BinaryData[DataKey], "it stays until it has a copy")
			allow()

			for range 2 {
				k, engine = b.leader()
				require.NoError(t, k.restore(t.Context()))
				assert.Len(t, engine.loaded, 1)
			}
			aside := b.labelled(DamagedLabel)
			require.Len(t, aside, 1)
			assert.Equal(t, data, aside[0].BinaryData[DataKey])
			require.Len(t, b.recorder.Events, 1)
			assert.Contains(t, <-b.recorder.Events, aside[0].Name)
		})
	}
}
