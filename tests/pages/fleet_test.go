package pages

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	cardsPerNode  = 8
	nodesPerRack  = 16
	allocationKey = "hami.io/vgpu-devices-allocated"
)

type object = map[string]any

type model struct {
	nodePrefix, name string
	memoryMiB        int
}

var (
	t4     = model{name: "T4", memoryMiB: 16000}
	models = []model{{"a100", "NVIDIA A100-80GB", 81920}, {"a100", "NVIDIA A100-80GB", 81920}, {"l40", "NVIDIA L40S", 46080}}
	teams  = []struct{ name, workload string }{{"research", "train"}, {"serving", "chat"}, {"serving", "embed"}, {"analytics", "etl"}}
)

// A fleet is the manifests of a made-up cluster.
type fleet []object

// A node is known by its position among the manifests, as its name may be hostile.
func cardID(node, index int) string { return fmt.Sprintf("GPU-%d-%d", node, index) }

// addNode makes the card at position `unhealthy` so, if there is one. It returns the metadata.
func (f *fleet) addNode(name string, kind model, unhealthy int) object {
	var cards []object
	for i := range cardsPerNode {
		cards = append(cards, object{
			"id": cardID(len(*f), i), "index": i, "count": 10, "devmem": kind.memoryMiB,
			"devcore": 100, "type": kind.name, "mode": "hami-core", "health": i != unhealthy,
		})
	}
	inventory, _ := json.Marshal(cards) // It holds only strings, numbers and booleans.
	metadata := object{"name": name, "annotations": object{"hami.io/node-nvidia-register": string(inventory)}}
	*f = append(*f, object{
		"kind":     "Node",
		"metadata": metadata,
		"status":   object{"allocatable": object{"cpu": 96, "memory": "768Gi", "nvidia.com/gpu": 10 * cardsPerNode}},
	})
	return metadata
}

// addPod returns the metadata of a pending pod, whose queue has the name of its namespace.
func (f *fleet) addPod(team, name string, cards, memoryMiB int) object {
	limits := object{"cpu": 2 * cards, "nvidia.com/gpu": cards, "nvidia.com/gpumem": memoryMiB}
	metadata := object{"namespace": team, "name": name, "annotations": object{"berth.dev/queue": team}}
	*f = append(*f, object{
		"kind": "Pod", "metadata": metadata,
		"spec": object{"containers": []object{{"name": "main", "resources": object{"limits": limits}}}},
	})
	return metadata
}

// addResident is addPod for a pod that runs on a card of the latest node.
func (f *fleet) addResident(team, name string, card, memoryMiB int) object {
	position := len(*f) - 1
	for (*f)[position]["kind"] != "Node" {
		position--
	}
	metadata := f.addPod(team, name, 1, memoryMiB)
	metadata["annotations"].(object)[allocationKey] = fmt.Sprintf("%s,NVIDIA,%d,0:;", cardID(position, card), memoryMiB)
	(*f)[len(*f)-1]["spec"].(object)["nodeName"] = (*f)[position]["metadata"].(object)["name"]
	return metadata
}

// takeCompute gives a resident that percentage of its card's compute.
func takeCompute(resident object, percent int) {
	annotations := resident["annotations"].(object)
	annotations[allocationKey] = strings.Replace(annotations[allocationKey].(string), ",0:;", fmt.Sprintf(",%d:;", percent), 1)
}

// addQueue returns the spec.
func (f *fleet) addQueue(name string, deservedCards int) object {
	spec := object{"deserved": object{"nvidia.com/gpu": deservedCards}, "reclaimable": false}
	*f = append(*f, object{
		"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": object{"name": name},
		"spec": spec,
	})
	return spec
}

// busyFleet is about three quarters full, with queues and with pods that cannot start.
func busyFleet(nodes int) *fleet {
	random := rand.New(rand.NewPCG(1, 1))
	f := &fleet{}
	for i := range nodes {
		kind := models[i%len(models)]
		name := fmt.Sprintf("%s-%04d", kind.nodePrefix, i)
		f.addNode(name, kind, random.IntN(12*cardsPerNode))["labels"] = object{"example.com/rack": fmt.Sprintf("r%03d", i/nodesPerRack)}
		for card := range cardsPerNode {
			// In eighths of the card.
			for _, share := range [][]int{{8}, {8}, {8}, {8}, {4, 4}, {4, 3}, {3, 2}, {2}, {}}[random.IntN(9)] {
				team := teams[random.IntN(len(teams))]
				f.addResident(team.name, fmt.Sprint(team.workload, "-", len(*f)), card, share*kind.memoryMiB/8)
			}
		}
	}
	f.addQueue("research", 3*nodes)
	f.addQueue("serving", 4*nodes)
	f.addQueue("analytics", nodes)
	f.addPod("research", "pretrain", cardsPerNode, 81920)
	f.addPod("serving", "oversized", 1, 120000)
	return f
}

func (f *fleet) write(t *testing.T) string {
	var documents []string
	for _, manifest := range *f {
		document, err := json.Marshal(manifest)
		require.NoError(t, err)
		documents = append(documents, string(document))
	}
	return writeFile(t, "fleet.yaml", strings.Join(documents, "\n---\n"))
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
