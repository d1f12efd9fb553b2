package standin

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
)

// What a node has unless its manifest says otherwise.
var defaultResources = corev1.ResourceList{
	corev1.ResourceCPU:              resource.MustParse("64"),
	corev1.ResourceMemory:           resource.MustParse("512Gi"),
	corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
	corev1.ResourcePods:             resource.MustParse("110"),
}

// syncStatus completes the node's status, writing only if that changes it.
func (k *kubelet) syncStatus(ctx context.Context, node *corev1.Node) (*corev1.Node, error) {
	wanted := node.DeepCopy()
	status := &wanted.Status
	for _, list := range []*corev1.ResourceList{&status.Capacity, &status.Allocatable} {
		if *list == nil {
			*list = corev1.ResourceList{}
		}
	}
	if k.annotationChanged(node, corev1.LastAppliedConfigAnnotation) {
		restoreAppliedResources(wanted)
	}
	addMissing(status.Capacity, status.Allocatable)
	addMissing(status.Capacity, defaultResources)
	addMissing(status.Allocatable, status.Capacity)
	for register, count := range registersOf(node) {
		k.advertiseCards(wanted, register, count)
	}
	markReady(status)

	if !equality.Semantic.DeepEqual(&node.Status, status) {
		var err error
		node, err = k.client.CoreV1().Nodes().UpdateStatus(ctx, wanted, metav1.UpdateOptions{})
		if err != nil {
			return nil, err
		}
	}
	k.lastSynced = node
	return node, nil
}

func (k *kubelet) annotationChanged(node *corev1.Node, key string) bool {
	return k.lastSynced != nil && k.lastSynced.Annotations[key] != node.Annotations[key]
}

// The API server keeps a manifest's status when it creates a node, but drops it from an update.
// Someone who edits the manifest and applies it again means the new amounts all the same.
func restoreAppliedResources(node *corev1.Node) {
	var applied corev1.Node
	if json.Unmarshal([]byte(node.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) != nil {
		return
	}
	maps.Copy(node.Status.Capacity, applied.Status.Allocatable)
	maps.Copy(node.Status.Capacity, applied.Status.Capacity)
	maps.Copy(node.Status.Allocatable, applied.Status.Capacity)
	maps.Copy(node.Status.Allocatable, applied.Status.Allocatable)
}

func addMissing(list, from corev1.ResourceList) {
	for name, amount := range from {
		if _, present := list[name]; !present {
			list[name] = amount
		}
	}
}

// The plugin advertises one replica for each container that may share a card. An allocatable count
// of zero stands for a plugin that is down, and stays until the inventory changes.
func (k *kubelet) advertiseCards(node *corev1.Node, register string, name corev1.ResourceName) {
	cards, err := registeredCards(node, register)
	if err != nil || cards == nil {
		return
	}
	var all, healthy int64
	for _, card := range cards {
		all += card.Slots
		if card.Healthy {
			healthy += card.Slots
		}
	}
	node.Status.Capacity[name] = *resource.NewQuantity(all, resource.DecimalSI)
	count, present := node.Status.Allocatable[name]
	if !present || !count.IsZero() || k.annotationChanged(node, register) {
		node.Status.Allocatable[name] = *resource.NewQuantity(healthy, resource.DecimalSI)
	}
}

// Ready=False is left alone, as only someone who wants a broken node writes it.
func markReady(status *corev1.NodeStatus) {
	isReady := func(condition corev1.NodeCondition) bool { return condition.Type == corev1.NodeReady }
	i := slices.IndexFunc(status.Conditions, isReady)
	if i >= 0 && status.Conditions[i].Status != corev1.ConditionUnknown {
		return
	}
	now := metav1.Now()
	status.Conditions = append(slices.DeleteFunc(status.Conditions, isReady), corev1.NodeCondition{
		Type:               corev1.NodeReady,
		Status:             corev1.ConditionTrue,
		Reason:             "KubeletReady",
		LastHeartbeatTime:  now,
		LastTransitionTime: now,
	})
}

// A new node counts as alive, so its first lease waits too. Jitter spreads a large cluster's writes.
func (k *kubelet) syncLease(ctx context.Context, node *corev1.Node) error {
	if !time.Now().Before(k.leaseDue) {
		if !k.leaseDue.IsZero() {
			if err := k.renewLease(ctx, node); err != nil {
				return err
			}
		}
		k.leaseDue = time.Now().Add(wait.Jitter(k.leasePeriod/2, 1))
	}
	k.wakeAt(k.leaseDue)
	return nil
}

func (k *kubelet) renewLease(ctx context.Context, node *corev1.Node) error {
	lease := coordinationapply.Lease(node.Name, corev1.NamespaceNodeLease).
		WithOwnerReferences(metaapply.OwnerReference().
			WithAPIVersion("v1").WithKind("Node").WithName(node.Name).WithUID(node.UID)).
		WithSpec(coordinationapply.LeaseSpec().
			WithHolderIdentity(node.Name).WithRenewTime(metav1.NowMicro()))
	_, err := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).
		Apply(ctx, lease, metav1.ApplyOptions{FieldManager: "kubelet", Force: true})
	return err
}
