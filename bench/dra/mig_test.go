package dra

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	resourcev1 "k8s.io/api/resource/v1"

	"berth.dev/berth/tests/draoracle/harness"
)

const (
	migNodes, cardsPerNode        = 16, 8
	slicesPerCard, computePerCard = 8, 7
	migArrivals                   = 30_000
	// Of the memory slices, if no pod were refused.
	migLoad = 0.9
)

var migClass = harness.Class("mig", harness.NVIDIA, "device.attributes['gpu.nvidia.com'].type == 'mig'")

// A migPlacer returns a function that frees the instance, or nil if it has no room.
type migPlacer func(name string, profile harness.Profile) (free func())

// BenchmarkMIG gives how much is refused under dynamic MIG on 128 cards, while pods come and go.
// `no_layout` puts all slices in one heap, which shows what the load alone causes.
func BenchmarkMIG(b *testing.B) {
	for _, mix := range []struct {
		name  string
		model harness.MIGModel
		// For each of the model's profiles.
		percents []int
	}{
		{"A100_40_30_20_10", harness.A100, []int{40, 0, 30, 20, 0, 10}},
		{"A100_25_each", harness.A100, []int{25, 0, 25, 25, 0, 25}},
		{"A100_70_15_10_5", harness.A100, []int{70, 0, 15, 10, 0, 5}},
		{"H100_every_profile", harness.H100, []int{30, 15, 20, 15, 10, 10}},
	} {
		var profiles []harness.Profile
		for i, percent := range mix.percents {
			profiles = append(profiles, slices.Repeat(mix.model.Profiles[i:i+1], percent)...)
		}
		for _, contender := range []struct {
			name  string
			start func(*testing.B, harness.MIGModel) migPlacer
		}{
			{"berth", berthWithMIG},
			{"upstream_first_node", upstreamWithMIG(false)},
			{"upstream_emptiest_node", upstreamWithMIG(true)},
			{"no_layout", withoutLayout},
		} {
			b.Run(mix.name+"/"+contender.name, func(b *testing.B) {
				var total refusals
				for seed := range *seeds {
					total.replay(contender.start(b, mix.model), profiles, seed)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(100*total.refusedPods/total.pods, "pods-refused-%")
				b.ReportMetric(100*total.refusedSlices/total.slices, "slices-refused-%")
			})
		}
	}
}

type refusals struct{ pods, refusedPods, slices, refusedSlices float64 }

// replay keeps each pod for a random time whose mean is 1. The first third warm the cluster up.
func (r *refusals) replay(place migPlacer, profiles []harness.Profile, seed uint64) {
	type departure struct {
		time float64
		free func()
	}
	var departures []departure
	random, now, meanSize := rand.New(rand.NewPCG(seed, 0)), 0.0, 0.0
	for _, profile := range profiles {
		meanSize += float64(profile.Slices) / float64(len(profiles))
	}
	for pod := range migArrivals {
		now += random.ExpFloat64() * meanSize / (migLoad * slicesPerCard * cardsPerNode * migNodes)
		end, profile := now+random.ExpFloat64(), profiles[random.IntN(len(profiles))]
		for ; len(departures) > 0 && departures[0].time <= now; departures = departures[1:] {
			departures[0].free()
		}
		free := place(fmt.Sprint("pod-", pod), profile)
		if free != nil {
			at, _ := slices.BinarySearchFunc(departures, end, func(d departure, time float64) int { return cmp.Compare(d.time, time) })
			departures = slices.Insert(departures, at, departure{end, free})
		}
		if pod < migArrivals/3 {
			continue
		}
		r.pods, r.slices = r.pods+1, r.slices+float64(profile.Slices)
		if free == nil {
			r.refusedPods, r.refusedSlices = r.refusedPods+1, r.refusedSlices+float64(profile.Slices)
		}
	}
}

func migPool(model harness.MIGModel, node string, cards int) []*resourcev1.ResourceSlice {
	specs := []resourcev1.ResourceSliceSpec{{NodeName: &node}}
	for card := range cards {
		set, devices := model.Partitions(node, card)
		specs[0].SharedCounters = append(specs[0].SharedCounters, set)
		specs = append(specs, resourcev1.ResourceSliceSpec{NodeName: &node, Devices: devices})
	}
	return harness.Pool(harness.NVIDIA, node, 1, specs...)
}

func migClaim(name string, profile harness.Profile) *resourcev1.ResourceClaim {
	return harness.Claim(name, harness.Request("mig", migClass.Name, 1, "device.attributes['gpu.nvidia.com'].profile == '"+profile.Name+"'"))
}

func berthWithMIG(b *testing.B, model harness.MIGModel) migPlacer {
	engine, objects := harness.NewEngine(b), []harness.Object{migClass}
	for i := range migNodes {
		node := harness.Node(fmt.Sprint("n", i))
		objects = append(append(objects, node), harness.Objects(migPool(model, node.Name, cardsPerNode)...)...)
	}
	require.Empty(b, engine.Put(objects...))
	// They are deleted along with the next arrival, which saves a call.
	var gone []harness.Object
	return func(name string, profile harness.Profile) func() {
		claim := migClaim(name, profile)
		pod := harness.Pod(name, claim)
		require.Empty(b, engine.Apply([]harness.Object{claim}, gone))
		gone = nil
		free := func() { gone = append(gone, pod, claim) }
		if engine.Allocate(pod, "").GetGrant() == nil {
			free()
			return nil
		}
		return free
	}
}

// upstreamWithMIG models the choice of a node, and takes its first card that has room, as Kubernetes'
// allocator does. Cards are alike, so that is asked only once about each layout and profile.
func upstreamWithMIG(spreads bool) func(*testing.B, harness.MIGModel) migPlacer {
	return func(b *testing.B, model harness.MIGModel) migPlacer {
		pool, answers := migPool(model, node, 1), map[string]string{}
		choose := func(layout []string, profile harness.Profile) string {
			question := fmt.Sprint(slices.Sorted(slices.Values(layout)), profile.Name)
			if answer, isKnown := answers[question]; isKnown {
				return answer
			}
			upstream := harness.Upstream{Classes: harness.Classes{migClass.Name: migClass}, Slices: pool}
			for _, device := range layout {
				upstream.Taken = append(upstream.Taken, harness.Result{Driver: harness.NVIDIA, Pool: node, Device: device})
			}
			allocations, err := upstream.Allocate(b.Context(), harness.Node(node), migClaim("claim", profile))
			require.NoError(b, err)
			answers[question] = ""
			if allocations != nil {
				answers[question] = allocations[0].Devices.Results[0].Device
			}
			return answers[question]
		}
		type migHost struct {
			pods    int
			layouts [cardsPerNode][]string
		}
		var hosts []*migHost
		for range migNodes {
			hosts = append(hosts, &migHost{})
		}
		return func(_ string, profile harness.Profile) func() {
			if spreads { // All pods ask for the same CPU.
				slices.SortStableFunc(hosts, func(x, y *migHost) int { return cmp.Compare(x.pods, y.pods) })
			}
			for _, h := range hosts {
				for card, layout := range h.layouts {
					if device := choose(layout, profile); device != "" {
						h.pods, h.layouts[card] = h.pods+1, append(layout, device)
						return func() {
							h.pods, h.layouts[card] = h.pods-1, slices.DeleteFunc(h.layouts[card], func(other string) bool { return other == device })
						}
					}
				}
			}
			return nil
		}
	}
}

func withoutLayout(*testing.B, harness.MIGModel) migPlacer {
	memory, compute := migNodes*cardsPerNode*slicesPerCard, migNodes*cardsPerNode*computePerCard
	return func(_ string, profile harness.Profile) func() {
		if memory < profile.Slices || compute < profile.Compute {
			return nil
		}
		memory, compute = memory-profile.Slices, compute-profile.Compute
		return func() { memory, compute = memory+profile.Slices, compute+profile.Compute }
	}
}
