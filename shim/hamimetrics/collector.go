// Package hamimetrics exports the engine's ledger under the names, labels and units of HAMi's scheduler.
package hamimetrics

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corelisters "k8s.io/client-go/listers/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
)

const (
	bytesPerMiB   = 1 << 20
	nodesPerPage  = 200
	scrapeTimeout = 30 * time.Second
)

var (
	cardLabels      = []string{"node", "device_uuid", "device_index", "device_type"}
	containerLabels = []string{"namespace", "node", "pod", "container_index", "device_uuid"}
	quotaLabels     = []string{"namespace", "quota_name"}

	cardMemory      = gauge("hami_gpu_memory_limit_bytes", "Memory of a card.", cardLabels)
	cardCores       = gauge("hami_gpu_core_limit_ratio", "Compute of a card, in percent.", cardLabels)
	cardMemoryUsed  = gauge("hami_gpu_memory_allocated_bytes", "Memory booked on a card.", cardLabels, "device_cores")
	cardCoresUsed   = gauge("hami_gpu_core_allocated_ratio", "Compute booked on a card, in percent.", cardLabels)
	cardSlotsUsed   = gauge("hami_gpu_shared_count", "Containers on a card.", cardLabels)
	cardOverview    = gauge("hami_node_gpu_overview", "Bytes booked on a card, labelled with its size in MiB.", cardLabels, "device_cores", "device_memory_limit")
	cardMemoryShare = gauge("hami_node_gpu_memory_allocated_ratio", "Share of a card's memory that is booked, from 0 to 1.", cardLabels)
	containerMemory = gauge("hami_vgpu_memory_allocated_bytes", "Memory that a container holds on a card.", containerLabels)
	containerCores  = gauge("hami_vgpu_core_allocated_ratio", "Compute that a container holds on a card, in percent.", containerLabels)
	quotaUsed       = gauge("hami_resource_quota_used", "A namespace's use of a limited resource, in MiB or percent of a card.", quotaLabels, "limit")
	quotaLimit      = gauge("hami_resource_quota_limit", "A namespace's limit on a resource, in MiB or percent of a card.", quotaLabels)
)

func gauge(name, help string, labels []string, moreLabels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, slices.Concat(labels, moreLabels), prometheus.Labels{"zone": "vGPU"})
}

// Collector reads the engine's inventory on each scrape.
type Collector struct {
	Inspector berthv1.InspectorClient
	// For the ids that the device plugin gives to MIG instances, which mean nothing to the engine.
	Pods corelisters.PodLister
	// A standby exports nothing, or sums over replicas would double.
	Leading func() bool
}

// Describe sends nothing, which tells the registry that the series vary.
func (Collector) Describe(chan<- *prometheus.Desc) {}

// Collect fails the scrape rather than show a partial inventory as idle cards.
func (c Collector) Collect(metrics chan<- prometheus.Metric) {
	if !c.Leading() {
		return
	}
	if err := c.collect(metrics); err != nil {
		metrics <- prometheus.NewInvalidMetric(cardMemory, err)
	}
}

func (c Collector) collect(out sink) error {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	request := &berthv1.InventoryRequest{PageSize: nodesPerPage, Brief: true}
	for {
		page, err := c.Inspector.Inventory(ctx, request)
		if err != nil {
			return err
		}
		if !page.GetReady() {
			return errors.New("the engine lacks the cluster's state")
		}
		for _, quota := range page.GetQuotas() {
			out.quota(quota)
		}
		for _, node := range page.GetNodes() {
			for _, card := range node.GetDevices() {
				out.card(node.GetName(), card)
				out.migInstances(node.GetName(), card, c.Pods)
			}
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			return nil
		}
	}
}

type sink chan<- prometheus.Metric

func (s sink) set(desc *prometheus.Desc, value float64, labels []string, moreLabels ...string) {
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, slices.Concat(labels, moreLabels)...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s <- metric
}

func (s sink) quota(quota *berthv1.QuotaUse) {
	labels := []string{quota.GetNamespace(), quota.GetResource()}
	s.set(quotaUsed, float64(quota.GetUsed()), labels, strconv.FormatInt(quota.GetLimit(), 10))
	s.set(quotaLimit, float64(quota.GetLimit()), labels)
}

func (s sink) card(node string, card *berthv1.DeviceInventory) {
	if card.GetPlain() {
		return // HAMi does not know these, and their ids are the engine's invention.
	}
	capacity, used := card.GetCapacity(), card.GetUsed()
	labels := []string{node, card.GetId(), decimal(card.GetIndex()), card.GetModel()}
	s.set(cardMemory, bytesOf(capacity.GetMemoryMib()), labels)
	s.set(cardCores, shownCores(card, float64(capacity.GetCores())), labels)
	s.set(cardMemoryUsed, bytesOf(used.GetMemoryMib()), labels, decimal(capacity.GetCores()))
	s.set(cardCoresUsed, shownCores(card, float64(used.GetCores())), labels)
	s.set(cardSlotsUsed, float64(used.GetSlots()), labels)
	s.set(cardOverview, bytesOf(used.GetMemoryMib()), labels, decimal(capacity.GetCores()), decimal(capacity.GetMemoryMib()))
	if capacity.GetMemoryMib() > 0 {
		s.set(cardMemoryShare, float64(used.GetMemoryMib())/float64(capacity.GetMemoryMib()), labels)
	}
	s.residents(node, card)
}

// residents sums a container's shares of one card: a record may list a card twice, and a repeated
// series would fail the whole scrape.
func (s sink) residents(node string, card *berthv1.DeviceInventory) {
	type share struct{ bytes, cores float64 }
	shares := map[[5]string]share{}
	for _, resident := range card.GetResidents() {
		if resident.GetReserved() {
			continue
		}
		pod := resident.GetPod()
		labels := [...]string{pod.GetNamespace(), node, pod.GetName(), decimal(resident.GetContainerIndex()), card.GetId()}
		sum := shares[labels]
		shares[labels] = share{sum.bytes + bytesOf(resident.GetMemoryMib()), sum.cores + float64(resident.GetCores())}
	}
	for labels, sum := range shares {
		s.set(containerMemory, sum.bytes, labels[:])
		s.set(containerCores, shownCores(card, sum.cores), labels[:])
	}
}

// shownCores turns AMD's compute units into percent. HAMi leaves every other vendor's unit as it is.
func shownCores(card *berthv1.DeviceInventory, cores float64) float64 {
	total := card.GetCapacity().GetCores()
	if card.GetVendor() != "AMD" || total <= 0 {
		return cores
	}
	return math.Ceil(cores * 100 / float64(total))
}

func bytesOf(mib int32) float64 { return float64(mib) * bytesPerMiB }

func decimal(number int32) string { return strconv.Itoa(int(number)) }
