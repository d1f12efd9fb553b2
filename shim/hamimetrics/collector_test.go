package hamimetrics

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/shim/gen/berthv1"
)

type oneCard struct {
	berthv1.InspectorClient
	card *berthv1.DeviceInventory
}

func (o oneCard) Inventory(context.Context, *berthv1.InventoryRequest, ...grpc.CallOption) (*berthv1.InventoryResponse, error) {
	node := &berthv1.NodeInventory{Name: "n", Devices: []*berthv1.DeviceInventory{o.card}}
	return &berthv1.InventoryResponse{Ready: true, Nodes: []*berthv1.NodeInventory{node}}, nil
}

func scrape(t *testing.T, card *berthv1.DeviceInventory, pods ...*v1.Pod) string {
	store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	for _, pod := range pods {
		require.NoError(t, store.Add(pod))
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(Collector{Inspector: oneCard{card: card}, Pods: corelisters.NewPodLister(store), Leading: func() bool { return true }})
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(t, http.StatusOK, page.Code, page.Body.String())
	return page.Body.String()
}

func resident(pod string, cores int32) *berthv1.Resident {
	return &berthv1.Resident{Pod: &berthv1.PodRef{Namespace: "ml", Name: pod}, Cores: cores, Bound: true}
}

func TestOnlyAMDsCoresBecomeAPercentage(t *testing.T) {
	for vendor, want := range map[string]struct{ limit, used string }{"AMD": {"100", "32"}, "Mthreads": {"16", "5"}} {
		page := scrape(t, &berthv1.DeviceInventory{
			Vendor: vendor, Capacity: &berthv1.DeviceAmounts{Cores: 16}, Used: &berthv1.DeviceAmounts{Cores: 5},
			Residents: []*berthv1.Resident{resident("a", 5)},
		})
		assert.Regexp(t, `hami_gpu_core_limit_ratio\{.*\} `+want.limit+"\n", page)
		assert.Regexp(t, `hami_gpu_core_allocated_ratio\{.*\} `+want.used+"\n", page)
		assert.Regexp(t, `hami_vgpu_core_allocated_ratio\{.*\} `+want.used+"\n", page)
		assert.Contains(t, page, `device_cores="16"`)
	}
}

func TestEachCreatedMIGInstanceOfACardIsExportedOnce(t *testing.T) {
	const (
		reserved = `"gpuUUID":"GPU-a","profile":"2g.10gb","placement":{"start":4,"size":2}`
		created  = reserved + `,"migUUID":"MIG-x","gpuInstanceID":5,"computeInstanceID":0`
	)
	card := &berthv1.DeviceInventory{Id: "GPU-a", Index: 3, Residents: []*berthv1.Resident{resident("gone", 0)}}
	var pods []*v1.Pod
	for name, annotation := range map[string]string{
		"init-and-app": `[{"containerIndex":0,` + created + `},{"containerIndex":1,` + created + `}]`,
		"not-yet":      `[{` + reserved + `}]`,
		"other-card":   `[{"gpuUUID":"GPU-b","migUUID":"MIG-y"}]`,
		"malformed":    `[{`,
	} {
		card.Residents = append(card.Residents, resident(name, 0))
		pods = append(pods, &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: name, Annotations: map[string]string{migAnnotation: annotation}}})
	}
	page := scrape(t, card, pods...)
	assert.Equal(t, 1, strings.Count(page, "hami_node_gpu_mig_instance_info{"))
	assert.Contains(t, page, `hami_node_gpu_mig_instance_info{compute_instance_id="0",device_index="3",device_uuid="GPU-a",gpu_instance_id="5",`+
		`mig_uuid="MIG-x",node="n",placement_size="2",placement_start="4",profile="2g.10gb",zone="vGPU"} 1`)
}
