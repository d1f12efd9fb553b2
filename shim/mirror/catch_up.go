package mirror

import (
	"context"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	// Only metadata is listed, so pages can be large.
	listPageSize = 10000
)

// catchUp returns once the cache has everything that the API server had when it was called.
//
// A synced informer may be arbitrarily far behind, and its resource version stands still while its
// kind is quiet. So this compares the cache with a consistent list, object by object.
func (s source) catchUp(ctx context.Context, client metadata.Interface) error {
	latest, err := s.listVersions(ctx, client)
	if err != nil {
		return err
	}
	behind := sets.KeySet(latest.objects).Insert(s.informer.GetStore().ListKeys()...)
	for {
		err := wait.PollUntilContextTimeout(ctx, catchUpPollInterval, relistInterval, true, func(context.Context) (bool, error) {
			maps.DeleteFunc(behind, func(key string, _ sets.Empty) bool { return latest.reflectedBy(key, s.cached(key)) })
			return len(behind) == 0, nil
		})
		if err == nil {
			return nil
		}
		klog.FromContext(ctx).Info("Waiting for the cache to catch up", "resource", s.resource.GroupResource(), "objects", len(behind))
		// List again: an object deleted since the last list looks like one that has yet to reach the
		// cache.
		if latest, err = s.listVersions(ctx, client); err != nil {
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

func (s source) listVersions(ctx context.Context, client metadata.Interface) (versions, error) {
	latest := versions{objects: map[string]string{}}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := client.Resource(s.resource).List(ctx, options)
		if err == nil {
			latest.list = page.ResourceVersion
		}
		return page, err
	})
	pages.PageSize = listPageSize
	err := pages.EachListItem(ctx, metav1.ListOptions{FieldSelector: s.selector}, func(item runtime.Object) error {
		object, err := meta.Accessor(item)
		if err == nil {
			latest.objects[cache.MetaObjectToName(object).String()] = object.GetResourceVersion()
		}
		return err
	})
	// A custom resource that is not defined has no objects.
	if err != nil && !apierrors.IsNotFound(err) {
		return versions{}, fmt.Errorf("listing %s: %w", s.resource.GroupResource(), err)
	}
	return latest, nil
}
