package cluster_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/standin"
)

var claimCount = flag.Int("claims", 8000, "how many pods wait in each run of DRA, if they fit")

// BenchmarkDRA gives each pod a claim from a template with a selector, for a whole card or a share of one.
// The claims exist before a scheduler starts, as the controller would have made them.
func BenchmarkDRA(b *testing.B) {
	for _, size := range []struct {
		name  string
		nodes int
		// How many cards are taken on the nodes, in turn.
		taken []int
	}{{"empty", *fewNodes, []int{0}}, {"full", *manyNodes, []int{8, 8, 8, 7, 5}}} {
		for _, d := range []driver{wholeCards, sharedCards} {
			b.Run(fmt.Sprintf("nodes=%d/%s/%s", size.nodes, size.name, d.workload), func(b *testing.B) {
				f := newFleet(b)
				f.installBerth(cluster.BerthOptions{Values: berthValues})
				free := f.addDRANodes(d, size.nodes, size.taken)
				for _, c := range []contender{berth, stock, claimWriter(d, free)} {
					f.run(c.name, func() { f.drainClaims(c, d, min(*claimCount, len(free)*d.podsPerCard)) })
				}
			})
		}
	}
}

// addDRANodes returns the cards that are free. Each resident has up to half of its node's cards.
func (f *fleet) addDRANodes(d driver, count int, taken []int) (free []card) {
	template, err := yaml.Marshal(d.template())
	require.NoError(f.b, err)
	require.NoError(f.b, f.Apply(f.b.Context(), d.class()+"\n---\n"+string(template)))
	var nodes []*v1.Node
	var slices []*resourceapi.ResourceSlice
	var residents []*v1.Pod
	var held [][]card
	for ; f.nodes < count; f.nodes++ {
		node := readyNode(f.nodes)
		delete(node.Status.Capacity, standin.GPUResource)
		nodes, slices = append(nodes, node), append(slices, d.slice(node.Name))
		for i := range cardsPerNode {
			if i >= taken[f.nodes%len(taken)] {
				free = append(free, card{node.Name, i})
				continue
			}
			if i%(cardsPerNode/2) == 0 {
				pod := claimingPod(fmt.Sprint("r", len(residents)))
				pod.Labels[residentLabel] = ""
				pod.Spec.SchedulerName, pod.Spec.NodeName, pod.Status.Phase = berth.name, node.Name, v1.PodRunning
				residents, held = append(residents, pod), append(held, nil)
			}
			held[len(held)-1] = append(held[len(held)-1], card{node.Name, i})
		}
	}
	f.etcd.nodes.insert(nodes)
	f.etcd.slices.insert(slices)
	f.etcd.pods.insert(residents)
	claims := d.claimsOf(residents)
	for i, claim := range claims {
		request := claim.Spec.Devices.Requests[0].Exactly
		request.Count, request.Capacity = int64(len(held[i])), nil
		claim.Finalizers, claim.Status = []string{resourceapi.Finalizer}, d.allocated(residents[i], d.capacity, held[i]...)
	}
	f.etcd.resourceClaims.insert(claims)
	return free
}

func (f *fleet) drainClaims(c contender, d driver, count int) {
	pods := c.podsOf(count, func(number int) *v1.Pod { return claimingPod(fmt.Sprint("p", number)) })
	f.etcd.pods.insert(pods)
	defer f.etcd.pods.remove(pods)
	claims := d.claimsOf(pods)
	f.etcd.resourceClaims.insert(claims)
	defer f.etcd.resourceClaims.remove(claims)
	r := f.race(c, pods, isBound)
	f.report(r)
	f.b.ReportMetric(r.first.time.Sub(r.start).Seconds(), "s/start")
}

// claimWriter only makes the three writes of each pod: the finalizer, the allocation and the Binding.
func claimWriter(d driver, free []card) contender {
	return contender{limit.name, func(a *arena, pods []*v1.Pod) []*cluster.Process {
		ctx, client := a.b.Context(), a.Client.ResourceV1().ResourceClaims(metav1.NamespaceDefault)
		list, err := client.List(ctx, metav1.ListOptions{})
		require.NoError(a.b, err)
		claims := map[string]*resourceapi.ResourceClaim{}
		for i := range list.Items {
			claims[list.Items[i].Name] = &list.Items[i]
		}
		a.inParallel(len(pods), func(i int) error {
			claim, chosen := claims[pods[i].Name], free[i/d.podsPerCard]
			claim.Finalizers = []string{resourceapi.Finalizer}
			claim, err := client.Update(ctx, claim, metav1.UpdateOptions{})
			if err != nil {
				return err
			}
			claim.Status = d.allocated(pods[i], d.share, chosen)
			if _, err := client.UpdateStatus(ctx, claim, metav1.UpdateOptions{}); err != nil {
				return err
			}
			return a.bind(pods[i], chosen.node)
		})
		return nil
	}}
}
