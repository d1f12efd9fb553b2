// Package wire turns Kubernetes objects into the engine's messages.
//
// The messages keep Kubernetes' field numbers, so decoding an object's protobuf is the whole mapping.
package wire

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"berth.dev/berth/shim/gen/berthv1"
)

// Pod returns what the engine reads of a pod.
func Pod(pod *v1.Pod) (*berthv1.Pod, error) {
	return transcode(pod, &berthv1.Pod{})
}

// Node returns what the engine reads of a node.
func Node(node *v1.Node) (*berthv1.Node, error) {
	return transcode(node, &berthv1.Node{})
}

// Quota returns what the engine reads of a quota.
func Quota(quota *v1.ResourceQuota) (*berthv1.ResourceQuota, error) {
	return transcode(quota, &berthv1.ResourceQuota{})
}

// PriorityClass returns what the engine reads of a priority class.
func PriorityClass(class *schedulingv1.PriorityClass) (*berthv1.PriorityClass, error) {
	return transcode(class, &berthv1.PriorityClass{})
}

// Budget returns what the engine reads of a disruption budget.
func Budget(budget *policyv1.PodDisruptionBudget) (*berthv1.PodDisruptionBudget, error) {
	return transcode(budget, &berthv1.PodDisruptionBudget{})
}

// Ref names a pod.
func Ref(metadata *berthv1.ObjectMeta) *berthv1.PodRef {
	return &berthv1.PodRef{Namespace: metadata.GetNamespace(), Name: metadata.GetName(), Uid: metadata.GetUid()}
}

type apiObject interface {
	Marshal() ([]byte, error)
}

func transcode[M proto.Message](object apiObject, message M) (M, error) {
	encoded, err := object.Marshal()
	if err == nil {
		err = proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(encoded, message)
	}
	if err != nil {
		return message, fmt.Errorf("converting a %T for the engine: %w", object, err)
	}
	return message, nil
}
