// Package kube holds the small Kubernetes chores that several parts of the shim share.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// CompareVersions orders two resource versions of one kind. They are decimal numbers.
func CompareVersions(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// IsRefusal says whether an error proves that a request changed nothing.
func IsRefusal(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	code := status.Status().Code
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError && code != http.StatusRequestTimeout
}

// Metadata is a change to an object's labels and annotations. A UID or ResourceVersion is a
// precondition.
type Metadata struct {
	UID             types.UID         `json:"uid,omitempty"`
	ResourceVersion string            `json:"resourceVersion,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

type patcher[T any] interface {
	Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)
}

// PatchMetadata merges the change into the named object, and returns the result.
func PatchMetadata[T any](ctx context.Context, client patcher[T], name string, change Metadata) (T, error) {
	patch, _ := json.Marshal(map[string]Metadata{"metadata": change}) // Strings always marshal.
	return client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
}

// OnChange makes an informer handler of one function. An addition has no before, and a deletion no
// after. An object replaced by another of its name while the watch was down yields both.
func OnChange[T metav1.Object](handle func(before, after T)) cache.ResourceEventHandler {
	var none T
	return cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { handle(none, object.(T)) },
		UpdateFunc: func(oldObject, newObject any) {
			before, after := oldObject.(T), newObject.(T)
			if before.GetUID() != after.GetUID() {
				handle(before, none)
				before = none
			}
			handle(before, after)
		},
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = tombstone.Obj
			}
			if before, ok := object.(T); ok {
				handle(before, none)
			}
		},
	}
}
