package mirror

import (
	"google.golang.org/protobuf/reflect/protoreflect"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourceapi "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/features"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
)

var (
	volcanoQueues           = schema.GroupVersionResource{Group: "scheduling.volcano.sh", Version: "v1beta1", Resource: "queues"}
	volcanoGroups           = volcanoQueues.GroupVersion().WithResource("podgroups")
	volcanoHyperNodes       = schema.GroupVersionResource{Group: "topology.volcano.sh", Version: "v1alpha1", Resource: "hypernodes"}
	coschedulingGroups      = schema.GroupVersionResource{Group: "scheduling.x-k8s.io", Version: "v1alpha1", Resource: "podgroups"}
	olderCoschedulingGroups = schema.GroupVersionResource{Group: "scheduling.sigs.k8s.io", Version: "v1alpha1", Resource: "podgroups"}
	// Kubernetes' own are off by default. 1.36 has the second version, and later ones the first.
	nativeGroups      = schema.GroupVersionResource{Group: "scheduling.k8s.io", Version: "v1beta1", Resource: "podgroups"}
	olderNativeGroups = schema.GroupVersionResource{Group: "scheduling.k8s.io", Version: "v1alpha2", Resource: "podgroups"}
)

// kinds has a feed for each kind of object that the engine reads.
type kinds struct {
	// In the order of sending: a kind comes before the kinds that refer to it.
	feeds []*feed
	// Some of those.
	nodes, queues, groups, capacities, volumes, claims, claimTemplates, resourceClaims, pods *feed
}

func newKinds(config Config) kinds {
	core, storage := builtIn(config.Informers, v1.SchemeGroupVersion), builtIn(config.Informers, storagev1.SchemeGroupVersion)
	scheduling, policy := builtIn(config.Informers, schedulingv1.SchemeGroupVersion), builtIn(config.Informers, policyv1.SchemeGroupVersion)
	dra := builtIn(config.Informers, resourceapi.SchemeGroupVersion)
	custom := func(resource schema.GroupVersionResource) source { return customSource(config.Dynamic, resource) }

	// kube-scheduler's informer sees a pod that finishes as deleted.
	unfinished := core("pods")
	unfinished.selector = "status.phase!=Succeeded,status.phase!=Failed"

	// An API server before 1.37 lacks this kind, and the gates follow its version.
	var taintRules []source
	if utilfeature.DefaultFeatureGate.Enabled(features.DRADeviceTaintRules) {
		taintRules = append(taintRules, dra("devicetaintrules"))
	}

	groups := []source{custom(volcanoGroups), custom(coschedulingGroups), custom(olderCoschedulingGroups), custom(nativeGroups), custom(olderNativeGroups)}
	k := kinds{
		nodes:      newFeed("nodes", nodeOfPool(config.NodePool), core("nodes")),
		queues:     newFeed("queues", fromJSON[berthv1.Queue], custom(volcanoQueues)),
		groups:     newFeed("pod_groups", groupAmong(config.PodGroups), groups...),
		capacities: newFeed("csi_storage_capacities", wire.StorageCapacity, storage("csistoragecapacities")),
		volumes:    newFeed("persistent_volumes", wire.Volume, core("persistentvolumes")),
		claims:     newFeed("persistent_volume_claims", wire.Claim, core("persistentvolumeclaims")),
		pods:       newFeed("pods", wire.Pod, unfinished, finishedPodSource(config.Client)),

		claimTemplates: newFeed("resource_claim_templates", wire.ClaimTemplate, dra("resourceclaimtemplates")),
		resourceClaims: newFeed("resource_claims", wire.ResourceClaim, dra("resourceclaims")),
	}
	// A pod is the only object that is deleted by its uid.
	k.pods.remove = func(changes *berthv1.Changes, key, uid string) {
		name, _ := cache.ParseObjectName(key)
		changes.DeletedPods = append(changes.DeletedPods, &berthv1.PodRef{Namespace: name.Namespace, Name: name.Name, Uid: uid})
	}
	k.feeds = []*feed{
		newFeed("priority_classes", wire.PriorityClass, scheduling("priorityclasses")),
		newFeed("namespaces", wire.Namespace, core("namespaces")),
		k.nodes,
		newFeed("resource_quotas", wire.Quota, core("resourcequotas")),
		k.queues,
		k.groups,
		newFeed("hyper_nodes", fromJSON[berthv1.HyperNode], custom(volcanoHyperNodes)),
		newFeed("disruption_budgets", wire.Budget, policy("poddisruptionbudgets")),
		newFeed("storage_classes", wire.StorageClass, storage("storageclasses")),
		newFeed("csi_drivers", wire.CSIDriver, storage("csidrivers")),
		newFeed("csi_nodes", wire.CSINode, storage("csinodes")),
		k.capacities, k.volumes, k.claims,
		newFeed("device_classes", wire.DeviceClass, dra("deviceclasses")),
		newFeed("device_taint_rules", wire.TaintRule, taintRules...),
		newFeed("resource_slices", wire.Slice, dra("resourceslices")),
		k.claimTemplates, k.resourceClaims, k.pods,
	}
	return k
}

// newFeed returns a feed into a field of Changes, and into the field of that name after "deleted_".
// convert returns nil for an object that the engine should not know.
func newFeed[O metav1.Object, M message](field protoreflect.Name, convert func(O) (M, error), sources ...source) *feed {
	fields := (&berthv1.Changes{}).ProtoReflect().Descriptor().Fields()
	objects, deleted := fields.ByName(field), fields.ByName("deleted_"+field)
	return &feed{
		kind:    string(objects.Message().Name()),
		sources: sources,
		convert: func(object metav1.Object) (message, error) { return convert(object.(O)) },
		put: func(changes *berthv1.Changes, object message) {
			changes.ProtoReflect().Mutable(objects).List().Append(protoreflect.ValueOfMessage(object.ProtoReflect()))
		},
		remove: func(changes *berthv1.Changes, key, _ string) {
			changes.ProtoReflect().Mutable(deleted).List().Append(protoreflect.ValueOfString(key))
		},
	}
}

// builtIn returns a maker of the sources of one API group, whose informers kube-scheduler shares.
func builtIn(factory informers.SharedInformerFactory, group schema.GroupVersion) func(string) source {
	return func(name string) source {
		generic, err := factory.ForResource(group.WithResource(name))
		runtime.Must(err) // The only error is a misspelt name.
		return source{resource: group.WithResource(name), informer: generic.Informer()}
	}
}

func fromJSON[T any, M interface {
	*T
	message
}](object *unstructured.Unstructured) (M, error) {
	return wire.Custom(object, M(new(T)))
}

func nodeOfPool(pool labels.Selector) func(*v1.Node) (*berthv1.Node, error) {
	return func(node *v1.Node) (*berthv1.Node, error) {
		if !pool.Matches(labels.Set(node.Labels)) {
			return wire.OutsideNode(node)
		}
		return wire.Node(node)
	}
}

func groupAmong(own labels.Selector) func(*unstructured.Unstructured) (*berthv1.PodGroup, error) {
	return func(group *unstructured.Unstructured) (*berthv1.PodGroup, error) {
		if !own.Matches(labels.Set(group.GetLabels())) {
			return nil, nil
		}
		return fromJSON[berthv1.PodGroup](group)
	}
}
