package mirror

import (
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
)

var (
	volcanoQueues      = schema.GroupVersionResource{Group: "scheduling.volcano.sh", Version: "v1beta1", Resource: "queues"}
	volcanoGroups      = volcanoQueues.GroupVersion().WithResource("podgroups")
	volcanoHyperNodes  = schema.GroupVersionResource{Group: "topology.volcano.sh", Version: "v1alpha1", Resource: "hypernodes"}
	coschedulingGroups = schema.GroupVersionResource{Group: "scheduling.x-k8s.io", Version: "v1alpha1", Resource: "podgroups"}
)

func priorityClassFeed(factory informers.SharedInformerFactory) *feed {
	return &feed{
		kind: "PriorityClass",
		sources: []source{{
			resource: schedulingv1.SchemeGroupVersion.WithResource("priorityclasses"),
			informer: factory.Scheduling().V1().PriorityClasses().Informer(),
		}},
		convert: func(object metav1.Object) (message, error) {
			return wire.PriorityClass(object.(*schedulingv1.PriorityClass))
		},
		put: func(changes *berthv1.Changes, class message) {
			changes.PriorityClasses = append(changes.PriorityClasses, class.(*berthv1.PriorityClass))
		},
		remove: func(changes *berthv1.Changes, class *berthv1.ObjectMeta) {
			changes.DeletedPriorityClasses = append(changes.DeletedPriorityClasses, class.GetName())
		},
	}
}

func budgetFeed(factory informers.SharedInformerFactory) *feed {
	return &feed{
		kind: "PodDisruptionBudget",
		sources: []source{{
			resource: policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
			informer: factory.Policy().V1().PodDisruptionBudgets().Informer(),
		}},
		convert: func(object metav1.Object) (message, error) {
			return wire.Budget(object.(*policyv1.PodDisruptionBudget))
		},
		put: func(changes *berthv1.Changes, budget message) {
			changes.DisruptionBudgets = append(changes.DisruptionBudgets, budget.(*berthv1.PodDisruptionBudget))
		},
		remove: func(changes *berthv1.Changes, budget *berthv1.ObjectMeta) {
			changes.DeletedDisruptionBudgets = append(changes.DeletedDisruptionBudgets, qualifiedName(budget))
		},
	}
}

func queueFeed(client dynamic.Interface) *feed {
	return &feed{
		kind:    "Queue",
		sources: []source{customSource(client, volcanoQueues)},
		convert: func(object metav1.Object) (message, error) {
			return wire.Custom(object.(*unstructured.Unstructured), &berthv1.Queue{})
		},
		put: func(changes *berthv1.Changes, queue message) {
			changes.Queues = append(changes.Queues, queue.(*berthv1.Queue))
		},
		remove: func(changes *berthv1.Changes, queue *berthv1.ObjectMeta) {
			changes.DeletedQueues = append(changes.DeletedQueues, queue.GetName())
		},
	}
}

func groupFeed(client dynamic.Interface, own labels.Selector) *feed {
	return &feed{
		kind:    "PodGroup",
		sources: []source{customSource(client, volcanoGroups), customSource(client, coschedulingGroups)},
		convert: func(object metav1.Object) (message, error) {
			if !own.Matches(labels.Set(object.GetLabels())) {
				return nil, nil
			}
			return wire.Custom(object.(*unstructured.Unstructured), &berthv1.PodGroup{})
		},
		put: func(changes *berthv1.Changes, group message) {
			changes.PodGroups = append(changes.PodGroups, group.(*berthv1.PodGroup))
		},
		remove: func(changes *berthv1.Changes, group *berthv1.ObjectMeta) {
			changes.DeletedPodGroups = append(changes.DeletedPodGroups, qualifiedName(group))
		},
	}
}

func hyperNodeFeed(client dynamic.Interface) *feed {
	return &feed{
		kind:    "HyperNode",
		sources: []source{customSource(client, volcanoHyperNodes)},
		convert: func(object metav1.Object) (message, error) {
			return wire.Custom(object.(*unstructured.Unstructured), &berthv1.HyperNode{})
		},
		put: func(changes *berthv1.Changes, domain message) {
			changes.HyperNodes = append(changes.HyperNodes, domain.(*berthv1.HyperNode))
		},
		remove: func(changes *berthv1.Changes, domain *berthv1.ObjectMeta) {
			changes.DeletedHyperNodes = append(changes.DeletedHyperNodes, domain.GetName())
		},
	}
}
