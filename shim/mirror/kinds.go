package mirror

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
)

func coreResource(name string) schema.GroupVersionResource {
	return v1.SchemeGroupVersion.WithResource(name)
}

func qualifiedName(object *berthv1.ObjectMeta) string {
	return object.GetNamespace() + "/" + object.GetName()
}

func nodeFeed(factory informers.SharedInformerFactory, pool labels.Selector) *feed {
	return &feed{
		kind:    "Node",
		sources: []source{{resource: coreResource("nodes"), informer: factory.Core().V1().Nodes().Informer()}},
		convert: func(object metav1.Object) (message, error) {
			if !pool.Matches(labels.Set(object.GetLabels())) {
				return nil, nil
			}
			return wire.Node(object.(*v1.Node))
		},
		put: func(changes *berthv1.Changes, node message) {
			changes.Nodes = append(changes.Nodes, node.(*berthv1.Node))
		},
		remove: func(changes *berthv1.Changes, node *berthv1.ObjectMeta) {
			changes.DeletedNodes = append(changes.DeletedNodes, node.GetName())
		},
	}
}

func quotaFeed(factory informers.SharedInformerFactory) *feed {
	return &feed{
		kind:    "ResourceQuota",
		sources: []source{{resource: coreResource("resourcequotas"), informer: factory.Core().V1().ResourceQuotas().Informer()}},
		convert: func(object metav1.Object) (message, error) {
			return wire.Quota(object.(*v1.ResourceQuota))
		},
		put: func(changes *berthv1.Changes, quota message) {
			changes.ResourceQuotas = append(changes.ResourceQuotas, quota.(*berthv1.ResourceQuota))
		},
		remove: func(changes *berthv1.Changes, quota *berthv1.ObjectMeta) {
			changes.DeletedResourceQuotas = append(changes.DeletedResourceQuotas, qualifiedName(quota))
		},
	}
}

func podFeed(factory informers.SharedInformerFactory, client kubernetes.Interface) *feed {
	return &feed{
		kind: "Pod",
		sources: []source{{
			resource: coreResource("pods"),
			// kube-scheduler's informer sees a pod that finishes as deleted.
			selector: "status.phase!=Succeeded,status.phase!=Failed",
			informer: factory.Core().V1().Pods().Informer(),
		}, finishedPodSource(client)},
		convert: func(object metav1.Object) (message, error) {
			return wire.Pod(object.(*v1.Pod))
		},
		put: func(changes *berthv1.Changes, pod message) {
			changes.Pods = append(changes.Pods, pod.(*berthv1.Pod))
		},
		remove: func(changes *berthv1.Changes, pod *berthv1.ObjectMeta) {
			changes.DeletedPods = append(changes.DeletedPods, wire.Ref(pod))
		},
	}
}
