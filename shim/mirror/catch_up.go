package mirror

import (
	"context"
	"fmt"
	"maps"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/kube"
)

const (
	catchUpPollInterval = 20 * time.Millisecond
	relistInterval      = 2 * time.Second
)

// catchUp returns once the cache has everything that the API server had when it was called.
//
// A synced informer may be arbitrarily far behind, and its resource version stands still while its
// kind is quiet. So this compares the cache with a consistent list, object by object.
func (f *feed) catchUp(ctx context.Context, client metadata.Interface) error {
	latest, err := f.listVersions(ctx, client)
	if err != nil {
		return err
	}
	behind := sets.KeySet(latest.objects).Insert(f.informer.GetStore().ListKeys()...)
	for {
		err := wait.PollUntilContextTimeout(ctx, catchUpPollInterval, relistInterval, true, func(context.Context) (bool, error) {
			maps.DeleteFunc(behind, func(key string, _ sets.Empty) bool { return latest.reflectedBy(key, f.cached(key)) })
			return len(behind) == 0, nil
		})
		if err == nil {
			return nil
		}
		klog.FromContext(ctx).Info("Waiting for the cache to catch up", "kind", f.kind, "objects", len(behind))
		// A listed object that has since been deleted looks like one that is yet to arrive.
		if latest, err = f.listVersions(ctx, client); err != nil {
			return err
		}
	}
}

// versions are the resource versions of a list and of its objects, by key.
type versions struct {
	list    string
	objects map[string]string
}

// reflectedBy says whether a cached object, or its absence, is at least as new as the list.
func (v versions) reflectedBy(key string, cached metav1.Object) bool {
	version, listed := v.objects[key]
	switch {
	case cached == nil:
		return !listed
	case listed:
		return kube.CompareVersions(cached.GetResourceVersion(), version) >= 0
	default:
		return kube.CompareVersions(cached.GetResourceVersion(), v.list) > 0
	}
}

func (f *feed) listVersions(ctx context.Context, client metadata.Interface) (versions, error) {
	latest := versions{objects: map[string]string{}}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := client.Resource(v1.SchemeGroupVersion.WithResource(f.resource)).List(ctx, options)
		if err == nil {
			latest.list = page.ResourceVersion
		}
		return page, err
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{FieldSelector: f.selector}, func(item runtime.Object) error {
		object, err := meta.Accessor(item)
		if err == nil {
			latest.objects[cache.MetaObjectToName(object).String()] = object.GetResourceVersion()
		}
		return err
	})
	if err != nil {
		return versions{}, fmt.Errorf("listing %s: %w", f.resource, err)
	}
	return latest, nil
}
