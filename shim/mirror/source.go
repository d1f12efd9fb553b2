package mirror

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// How often to list a custom resource whose CRD is missing. That is cheap for the API server, and needs
// no permission to read CRDs.
const definitionPollInterval = 2 * time.Second

// A source is one informer, with the resource and selector that it lists.
type source struct {
	resource schema.GroupVersionResource
	// The field selector with which the informer lists.
	selector string
	informer cache.SharedIndexInformer
	// Whether the mirror must start the informer, because no factory does.
	private bool
	// For a custom resource: whether its CRD was missing at the last list.
	undefined *atomic.Bool
}

func (s source) cached(key string) metav1.Object {
	item, _, _ := s.informer.GetStore().GetByKey(key)
	object, _ := item.(metav1.Object)
	return object
}

func privateSource(resource schema.GroupVersionResource, selector string, informer cache.SharedIndexInformer) source {
	// The only error is that the informer has started.
	_ = informer.SetTransform(func(item any) (any, error) {
		if object, ok := item.(metav1.Object); ok {
			object.SetManagedFields(nil)
		}
		return item, nil
	})
	return source{resource: resource, selector: selector, informer: informer, private: true}
}

// customSource is empty for as long as the resource's definition is not installed.
func customSource(client dynamic.Interface, resource schema.GroupVersionResource) source {
	objects := &optionalResource{client: client.Resource(resource)}
	listWatch := &cache.ListWatch{ListWithContextFunc: objects.list, WatchFuncWithContext: objects.watch}
	s := privateSource(resource, "", cache.NewSharedIndexInformerWithOptions(cache.ToListWatcherWithWatchListSemantics(listWatch, objects),
		&unstructured.Unstructured{}, cache.SharedIndexInformerOptions{ObjectDescription: resource.String()}))
	s.undefined = &objects.undefined
	return s
}

type optionalResource struct {
	client dynamic.ResourceInterface
	// As of the last list.
	undefined atomic.Bool
}

// IsWatchListSemanticsUnSupported makes an informer list before it watches. With a streaming list, it
// would retry a resource that has no CRD in a tight loop.
func (*optionalResource) IsWatchListSemanticsUnSupported() bool { return true }

func (r *optionalResource) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	list, err := r.client.List(ctx, options)
	if r.undefined.Store(apierrors.IsNotFound(err)); r.undefined.Load() {
		return &unstructured.UnstructuredList{}, nil
	}
	return list, err
}

func (r *optionalResource) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	// An informer answers this error by listing again, and logs nothing.
	listAgain := apierrors.NewResourceExpired("the definition was installed or removed")
	if r.undefined.Load() {
		// The only error is that the informer is stopping.
		_ = wait.PollUntilContextCancel(ctx, definitionPollInterval, false, func(ctx context.Context) (bool, error) {
			_, err := r.client.List(ctx, metav1.ListOptions{Limit: 1})
			return err == nil, nil
		})
		return nil, listAgain
	}
	events, err := r.client.Watch(ctx, options)
	if apierrors.IsNotFound(err) {
		return nil, listAgain
	}
	return events, err
}
