// Package wire turns Kubernetes objects into the engine's messages.
//
// The messages keep Kubernetes' field numbers, so decoding an object's protobuf is the mapping. Only the
// sources of volumes, which Kubernetes' protobuf nests and its JSON does not, are copied in.
package wire

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/gen/berthv1"
)

// Pod returns what the engine reads of a pod.
func Pod(pod *v1.Pod) (*berthv1.Pod, error) {
	message, err := transcode(pod, &berthv1.Pod{})
	if err == nil && pod.CreationTimestamp.IsZero() {
		message.Metadata.CreationTimestamp = nil // Its empty message would read as 1970.
	}
	for i := 0; i < len(pod.Spec.Volumes) && err == nil; i++ {
		source := pod.Spec.Volumes[i].VolumeSource
		source.HostPath = nil  // It has the field number of the volume's name.
		source.Projected = nil // It is large, and nearly every pod has one.
		_, err = transcode(&source, message.GetSpec().GetVolumes()[i])
	}
	return message, err
}

// Node returns what the engine reads of a node.
func Node(node *v1.Node) (*berthv1.Node, error) {
	return transcode(node, &berthv1.Node{})
}

// OutsideNode returns what the engine reads of a node outside its pool.
func OutsideNode(node *v1.Node) (*berthv1.Node, error) {
	brief := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}, Spec: v1.NodeSpec{Taints: node.Spec.Taints}}
	return transcode(brief, &berthv1.Node{OutsidePool: true})
}

// Namespace returns what the engine reads of a namespace.
func Namespace(namespace *v1.Namespace) (*berthv1.Namespace, error) {
	return transcode(namespace, &berthv1.Namespace{})
}

// Claim returns what the engine reads of a PersistentVolumeClaim.
func Claim(claim *v1.PersistentVolumeClaim) (*berthv1.PersistentVolumeClaim, error) {
	return transcode(claim, &berthv1.PersistentVolumeClaim{})
}

// Volume returns what the engine reads of a PersistentVolume.
func Volume(volume *v1.PersistentVolume) (*berthv1.PersistentVolume, error) {
	message, err := transcode(volume, &berthv1.PersistentVolume{})
	if err != nil {
		return nil, err
	}
	from, spec := &volume.Spec, message.GetSpec()
	spec.GcePersistentDisk, spec.AwsElasticBlockStore, spec.Cinder = disk(from.GCEPersistentDisk), disk(from.AWSElasticBlockStore), disk(from.Cinder)
	spec.VsphereVolume, spec.AzureDisk, spec.PortworxVolume = disk(from.VsphereVolume), disk(from.AzureDisk), disk(from.PortworxVolume)
	if from.CSI != nil {
		spec.Csi, err = transcode(from.CSI, &berthv1.CSIPersistentVolumeSource{})
	}
	return message, err
}

func disk[T any](source *T) *berthv1.InlineDisk {
	if source == nil {
		return nil
	}
	return &berthv1.InlineDisk{}
}

// StorageClass returns what the engine reads of a storage class.
func StorageClass(class *storagev1.StorageClass) (*berthv1.StorageClass, error) {
	return transcode(class, &berthv1.StorageClass{})
}

// CSIDriver returns what the engine reads of a CSI driver.
func CSIDriver(driver *storagev1.CSIDriver) (*berthv1.CSIDriver, error) {
	return transcode(driver, &berthv1.CSIDriver{})
}

// CSINode returns what the engine reads of a CSINode.
func CSINode(node *storagev1.CSINode) (*berthv1.CSINode, error) {
	return transcode(node, &berthv1.CSINode{})
}

// StorageCapacity returns what the engine reads of a CSIStorageCapacity.
func StorageCapacity(capacity *storagev1.CSIStorageCapacity) (*berthv1.CSIStorageCapacity, error) {
	return transcode(capacity, &berthv1.CSIStorageCapacity{})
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

type apiObject interface {
	Marshal() ([]byte, error)
}

func transcode[M proto.Message](object apiObject, message M) (M, error) {
	encoded, err := object.Marshal()
	if err == nil {
		err = proto.UnmarshalOptions{DiscardUnknown: true, Merge: true}.Unmarshal(encoded, message)
	}
	if err != nil {
		return message, fmt.Errorf("converting a %T for the engine: %w", object, err)
	}
	return message, nil
}
