package serving

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/program"
)

func sharingPod(name string, memoryMiB int) *berthv1.Pod {
	limits := map[string]*wrapperspb.StringValue{"nvidia.com/gpumem": wrapperspb.String(fmt.Sprint(memoryMiB))}
	return &berthv1.Pod{
		Metadata: &berthv1.ObjectMeta{Name: name},
		Spec:     &berthv1.PodSpec{Containers: []*berthv1.Container{{Name: "main", Resources: &berthv1.ResourceRequirements{Limits: limits}}}},
	}
}

func allocate(ctx context.Context, scheduler berthv1.SchedulerClient, pod *berthv1.Pod) (*berthv1.Grant, error) {
	response, err := scheduler.Allocate(ctx, &berthv1.AllocateRequest{Subject: &berthv1.AllocateRequest_Pod{Pod: pod}})
	return response.GetGrant(), err
}

func TestSixtyFourClientsNeverOverbookOneCard(t *testing.T) {
	const cardMiB = 15360
	_, address := program.Serve(t, "-f", oneCard)
	// It is counted after a grant and given back before the release, so it is never above the truth.
	var grantedMiB, grants atomic.Int64
	var clients errgroup.Group
	for client := range 64 {
		scheduler, memoryMiB := program.Scheduler(t, address), 3000+100*client
		clients.Go(func() error {
			for round := range 100 {
				grant, err := allocate(t.Context(), scheduler, sharingPod(fmt.Sprint(client, "-", round), memoryMiB))
				if err != nil {
					return err
				} else if grant == nil {
					continue
				}
				grants.Add(1)
				assert.LessOrEqual(t, grantedMiB.Add(int64(memoryMiB)), int64(cardMiB))
				again, err := allocate(t.Context(), scheduler, sharingPod(grant.GetPod().GetName(), memoryMiB))
				assert.NoError(t, err)
				assert.Equal(t, grant.GetId(), again.GetId())
				grantedMiB.Add(-int64(memoryMiB))
				if _, err := scheduler.Release(t.Context(), &berthv1.ReleaseRequest{PodRef: grant.GetPod(), GrantId: grant.GetId()}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, clients.Wait())
	assert.Greater(t, grants.Load(), int64(10))
	whole, err := allocate(t.Context(), program.Scheduler(t, address), sharingPod("whole", cardMiB))
	require.NoError(t, err)
	assert.NotNil(t, whole, "room has leaked")
}

func TestAFloodBesideAStalledWatcherLeavesMemoryBounded(t *testing.T) {
	server, address := program.Serve(t, "-f", oneCard)
	stall, endStall := context.WithCancel(t.Context())
	defer endStall()
	_, err := program.Scheduler(t, address).Watch(stall, &berthv1.WatchRequest{})
	require.NoError(t, err)

	scheduler := program.Scheduler(t, address)
	var refused atomic.Int64
	var flood errgroup.Group
	flood.SetLimit(2000)
	for i := range 20_000 {
		flood.Go(func() error {
			// In all the names come to 400 MB, and each pod that fits is announced.
			pod := sharingPod(fmt.Sprint(strings.Repeat("x", 20_000), i%100), 100)
			_, err := scheduler.Wait(t.Context(), &berthv1.WaitRequest{Subject: &berthv1.WaitRequest_Pod{Pod: pod}})
			if status.Code(err) == codes.Unavailable {
				// gRPC counts a call against the connection's limit until it has been freed.
				refused.Add(1)
				return nil
			}
			return err
		})
	}
	require.NoError(t, flood.Wait())
	assert.Less(t, refused.Load(), int64(10_000))
	assert.Less(t, server.PeakMemoryBytes(), uint64(150<<20))

	endStall()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		grant, err := allocate(t.Context(), scheduler, sharingPod("after", 15360))
		assert.NoError(c, err)
		assert.NotNil(c, grant)
	}, program.Patience, program.PollInterval)
}

func TestARequestPastTheLimitIsRefused(t *testing.T) {
	_, address := program.Serve(t, "-f", oneCard)
	_, err := allocate(t.Context(), program.Scheduler(t, address), sharingPod(strings.Repeat("x", 65<<20), 1))
	assert.Equal(t, codes.ResourceExhausted, status.Code(err))
}

func TestFilesPastALimitAreRefusedUnderCapsOnMemoryAndTime(t *testing.T) {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	const pod = "{kind: Pod, metadata: {name: p, annotations: {%s}}, spec: {containers: [%s]}}"
	var cards strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&cards, "c%d,10,16000,100,T4,0,true:", i)
	}
	for refusal, text := range map[string]string{
		"over the limit of 64 MiB": aliases,
		"limit of 100 levels":      strings.Repeat("[", 1_000_000),
		"has over 1024":            fmt.Sprintf(pod, "", strings.Repeat("{name: c}, ", 100_000)),
		"write 1 to 100000":        fmt.Sprintf(pod, "berth.dev/gang: g, berth.dev/gang-size: 2000000000", "{name: c}"),
		"1024":                     `{kind: Node, metadata: {name: n, annotations: {hami.io/node-nvidia-register: "` + cards.String() + `"}}}`,
		"pass the limit of 200000": "{kind: Deployment, metadata: {name: d}, spec: {replicas: 2000000000, template: {}}}",
		"over the limit of 1 GiB":  "",
	} {
		path := filepath.Join(t.TempDir(), "input.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		if text == "" {
			require.NoError(t, os.Truncate(path, 2<<30))
		}
		output, _ := exec.Command("prlimit", fmt.Sprint("--data=", 512<<20), "--cpu=10", "berth", "plan", "-f", path).CombinedOutput()
		assert.Contains(t, strings.ReplaceAll(string(output), path, ""), refusal)
	}
}
