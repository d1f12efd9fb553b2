package kubeoracle

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
)

type object interface {
	metav1.Object
	runtime.Object
}

// A change is the new version of an object, or the last version of a deleted one.
type change struct {
	object  object
	deleted bool
}

// A store holds a cluster's objects as the API server would. A stored object is never modified.
type store struct {
	t       *testing.T
	objects []object
	// The last change to each object since takeChanges.
	changes []change
	version int
}

func sameObject(a, b object) bool {
	return a.GetName() == b.GetName() && a.GetNamespace() == b.GetNamespace() && reflect.TypeOf(a) == reflect.TypeOf(b)
}

func all[T object](s *store) (found []T) {
	for _, o := range s.objects {
		if typed, ok := o.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func where[T object](s *store, wanted func(T) bool) []T {
	return slices.DeleteFunc(all[T](s), func(o T) bool { return !wanted(o) })
}

func named[T object](s *store, namespace, name string) []T {
	return where(s, func(o T) bool { return o.GetNamespace() == namespace && o.GetName() == name })
}

// update stores an edited copy of the object.
func update[T object](s *store, o T, edit func(T)) {
	edited := o.DeepCopyObject().(T)
	edit(edited)
	s.put(edited)
}

// put creates or replaces an object, with the API server's defaults.
func (s *store) put(o object) {
	s.version++
	legacyscheme.Scheme.Default(o)
	o.SetResourceVersion(fmt.Sprint(s.version))
	if o.GetUID() == "" {
		o.SetUID(types.UID(fmt.Sprint("uid-", s.version)))
	}
	s.remove(o)
	s.objects = append(s.objects, o)
	s.changes[len(s.changes)-1].deleted = false
}

func (s *store) remove(o object) {
	s.objects = slices.DeleteFunc(s.objects, func(other object) bool { return sameObject(o, other) })
	s.changes = slices.DeleteFunc(s.changes, func(c change) bool { return sameObject(o, c.object) })
	s.changes = append(s.changes, change{o, true})
}

// createPod runs the API server's own code, which merges label keys into selectors and validates the pod.
func (s *store) createPod(manifest *v1.Pod) *v1.Pod {
	legacyscheme.Scheme.Default(manifest)
	internal, stored := &core.Pod{}, &v1.Pod{}
	require.NoError(s.t, legacyscheme.Scheme.Convert(manifest, internal, nil))
	podregistry.Strategy.PrepareForCreate(s.t.Context(), internal)
	require.Empty(s.t, podregistry.Strategy.Validate(s.t.Context(), internal), "the generator made an invalid pod")
	require.NoError(s.t, legacyscheme.Scheme.Convert(internal, stored, nil))
	s.put(stored)
	return stored
}

func (s *store) takeChanges() []change {
	changes := s.changes
	s.changes = nil
	return changes
}

func isPending(pod *v1.Pod) bool { return pod.Spec.NodeName == "" }

// isAssigned tells whether the pod takes room on a node.
func isAssigned(pod *v1.Pod) bool { return !isPending(pod) && pod.Status.Phase != v1.PodSucceeded }
