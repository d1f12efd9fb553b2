package draoracle

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	"k8s.io/kubernetes/pkg/apis/resource"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"
	"k8s.io/kubernetes/pkg/apis/resource/validation"

	"berth.dev/berth/tests/draoracle/harness"
)

type object = harness.Object

// A store holds a cluster's objects as the API server would. A stored object is never modified.
type store struct {
	t       *testing.T
	objects []object
	// What the engine has not been sent yet.
	updated, deleted []object
	version          int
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

// named returns nil if there is no such object.
func named[T object](s *store, name string) (found T) {
	for _, o := range s.objects {
		if typed, ok := o.(T); ok && o.GetName() == name {
			return typed
		}
	}
	return found
}

// update stores an edited copy of the object.
func update[T object](s *store, o T, edit func(T)) {
	edited := o.DeepCopyObject().(T)
	edit(edited)
	s.put(edited)
}

func (s *store) put(o object) {
	s.version++
	o.SetResourceVersion(fmt.Sprint(s.version))
	require.Empty(s.t, s.validate(o), "the API server would refuse %v", o)
	s.forget(o)
	s.objects, s.updated = append(s.objects, o), append(s.updated, o)
}

func (s *store) remove(o object) {
	s.forget(o)
	s.deleted = append(s.deleted, o)
}

func (s *store) forget(o object) {
	isSame := func(other object) bool {
		return o.GetName() == other.GetName() && reflect.TypeOf(o) == reflect.TypeOf(other)
	}
	s.objects, s.updated = slices.DeleteFunc(s.objects, isSame), slices.DeleteFunc(s.updated, isSame)
}

// validate keeps the generator to what users can make, and checks the allocations that are written.
func (s *store) validate(o object) field.ErrorList {
	switch o := o.(type) {
	case *resourcev1.ResourceSlice:
		return validation.ValidateResourceSlice(internal[resource.ResourceSlice](s.t, o))
	case *resourcev1.ResourceClaim:
		if old := named[*resourcev1.ResourceClaim](s, o.Name); old != nil {
			return validation.ValidateResourceClaimStatusUpdate(internal[resource.ResourceClaim](s.t, o), internal[resource.ResourceClaim](s.t, old))
		}
		return validation.ValidateResourceClaim(internal[resource.ResourceClaim](s.t, o))
	}
	return nil
}

func internal[T any](t *testing.T, o object) *T {
	converted := new(T)
	require.NoError(t, legacyscheme.Scheme.Convert(o, converted, nil))
	return converted
}
