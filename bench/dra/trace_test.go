package dra

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"berth.dev/berth/tests/draoracle/harness"
)

// The trace counts in thousandths of a card, so each card is given this many MiB.
const milliPerCard = 1000

// A row is a node or a pod of the openb trace.
type row struct {
	name                       string
	cpuMilli, memoryMiB, cards int
	// What a pod takes of each card.
	milli int
	// A node's model, or those that a pod allows, split by "|".
	models string
}

func (r row) gpuMilli() int { return r.cards * r.milli }

func readTrace(b *testing.B, name string) (rows []row) {
	folder := os.Getenv("BERTH_TRACES")
	if folder == "" {
		b.Skip("set BERTH_TRACES to the folder of the openb trace")
	}
	file, err := os.Open(filepath.Join(folder, "openb_"+name+".csv"))
	require.NoError(b, err)
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	require.NoError(b, err)
	number := func(text string) int {
		value, err := strconv.Atoi(text)
		require.NoError(b, err)
		return value
	}
	for _, record := range records[1:] {
		r := row{name: record[0], cpuMilli: number(record[1]), memoryMiB: number(record[2]), cards: number(record[3]), milli: milliPerCard}
		for i, column := range records[0] {
			switch column {
			case "gpu_milli":
				r.milli = number(record[i])
			case "model", "gpu_spec":
				r.models = record[i]
			}
		}
		rows = append(rows, r)
	}
	return rows
}

// drawArrivals shuffles the pods, and adds random copies, until they ask for this much of the GPUs.
func drawArrivals(pods []row, gpuMilli int, seed uint64) (arrivals []row) {
	random := rand.New(rand.NewPCG(seed, 0))
	order := random.Perm(len(pods))
	for i := 0; gpuMilli > 0; i++ {
		pod := pods[random.IntN(len(pods))]
		if i < len(order) {
			pod = pods[order[i]]
		}
		pod.name = fmt.Sprint("pod-", i)
		arrivals, gpuMilli = append(arrivals, pod), gpuMilli-pod.gpuMilli()
	}
	return arrivals
}

func (r row) hostResources() v1.ResourceList {
	return v1.ResourceList{v1.ResourceCPU: harness.Amount(fmt.Sprint(r.cpuMilli, "m")), v1.ResourceMemory: harness.Amount(fmt.Sprint(r.memoryMiB, "Mi"))}
}

func (r row) node() *v1.Node {
	node := harness.Node(r.name)
	node.Status.Allocatable = r.hostResources()
	return node
}

func (r row) pod(claims ...*resourcev1.ResourceClaim) *v1.Pod {
	pod := harness.Pod(r.name, claims...)
	pod.Spec.Containers[0].Resources.Requests = r.hostResources()
	return pod
}

func (r row) annotatedNode() *v1.Node {
	node := r.node()
	var cards []string
	for i := range r.cards {
		cards = append(cards, fmt.Sprintf(`{"id":"GPU-%s-%d","index":%[2]d,"count":%d,"devmem":%[3]d,"devcore":100,"type":%q,"mode":"hami-core","health":true}`,
			r.name, i, milliPerCard, r.models))
	}
	node.Annotations = map[string]string{"hami.io/node-nvidia-register": "[" + strings.Join(cards, ",") + "]"}
	node.Status.Allocatable["nvidia.com/gpu"] = harness.Amount(r.gpuMilli())
	return node
}

func (r row) podWithLimits() *v1.Pod {
	pod := r.pod()
	if r.cards == 0 {
		return pod
	}
	limits := v1.ResourceList{"nvidia.com/gpu": harness.Amount(r.cards)}
	if r.milli < milliPerCard {
		limits["nvidia.com/gpumem"] = harness.Amount(r.milli)
	}
	pod.Spec.Containers[0].Resources.Limits = limits
	if r.models != "" {
		pod.Annotations = map[string]string{"berth.dev/device-model": strings.ReplaceAll(r.models, "|", ",")}
	}
	return pod
}

func (r row) slices() []*resourcev1.ResourceSlice {
	var devices []resourcev1.Device
	for i := range r.cards {
		devices = append(devices, harness.SharedCard(r.name, i, r.models, fmt.Sprint(milliPerCard, "Mi")))
	}
	return harness.Pool(harness.HAMi, r.name, 1, resourcev1.ResourceSliceSpec{NodeName: &r.name, Devices: devices})
}

// claims has one for a pod with cards. As with limits, a share reserves memory and no compute.
func (r row) claims() claims {
	if r.cards == 0 {
		return nil
	}
	request := harness.Request("gpu", harness.HAMi, r.cards)
	if r.milli < milliPerCard {
		request.Exactly.Capacity = &resourcev1.CapacityRequirements{Requests: harness.Amounts{"memory": harness.Amount(fmt.Sprint(r.milli, "Mi")), "cores": harness.Amount(0)}}
	}
	if r.models != "" {
		models := slices.Compact(slices.Sorted(strings.SplitSeq(r.models, "|")))
		request.Exactly.Selectors = harness.Selectors(fmt.Sprintf("device.attributes['%s'].productName in ['%s']", harness.HAMi, strings.Join(models, "','")))
	}
	return claims{harness.Claim(r.name, request)}
}
