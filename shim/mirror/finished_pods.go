package mirror

import (
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// How long a pod may take to pass from the watch of unfinished pods to that of finished ones.
const finishPatience = time.Second

// finishedPodSource watches the finished pods, which kube-scheduler's informer drops. The engine needs
// them because they count towards their gangs.
func finishedPodSource(client kubernetes.Interface) source {
	const selector = "status.phase!=Pending,status.phase!=Running,status.phase!=Unknown"
	return privateSource(v1.SchemeGroupVersion.WithResource("pods"), selector, coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0, cache.Indexers{},
		func(options *metav1.ListOptions) { options.FieldSelector = selector }))
}

// mayHaveFinished says whether an object that left a cache is a pod that nobody deleted. If it were sent
// as deleted, its gang would be a member short until the watch of finished pods delivers it.
func mayHaveFinished(last metav1.Object) bool {
	pod, isPod := last.(*v1.Pod)
	return isPod && pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil
}
