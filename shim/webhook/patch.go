package webhook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/gen/berthv1"
)

// patchFor returns the engine's edits as a JSON patch, or nil if they change nothing. Both sides of
// the comparison come from our own types, so the fields of a newer Kubernetes are left alone.
func patchFor(pod *v1.Pod, edits *berthv1.AdmitResponse) ([]byte, error) {
	edited := pod.DeepCopy()
	for key, value := range edits.GetAnnotations() {
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, key, value)
	}
	if err := editSpec(&edited.Spec, edits); err != nil {
		return nil, err
	}
	before, err := json.Marshal(pod)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(edited)
	if err != nil {
		return nil, err
	}
	operations, err := jsonpatch.CreatePatch(before, after)
	if err != nil || len(operations) == 0 {
		return nil, err
	}
	return json.Marshal(operations)
}

func editSpec(spec *v1.PodSpec, edits *berthv1.AdmitResponse) error {
	spec.SchedulerName = cmp.Or(edits.GetSchedulerName(), spec.SchedulerName)
	if name := edits.GetRuntimeClassName(); name != "" {
		spec.RuntimeClassName = &name
	}
	for _, edit := range edits.GetContainers() {
		containers, index := spec.InitContainers, int(edit.GetContainerIndex())
		if index >= len(containers) {
			containers, index = spec.Containers, index-len(containers)
		}
		if index < 0 || index >= len(containers) {
			return fmt.Errorf("the engine edited container %d, which the pod lacks", edit.GetContainerIndex())
		}
		if err := setResources(&containers[index].Resources, edit.GetResources()); err != nil {
			return err
		}
		setEnv(&containers[index], edit.GetEnv())
	}
	return nil
}

func setResources(resources *v1.ResourceRequirements, values map[string]string) error {
	for name, value := range values {
		quantity, err := resource.ParseQuantity(value)
		if err != nil {
			return fmt.Errorf("the engine set %s to %q: %w", name, value, err)
		}
		for _, list := range []*v1.ResourceList{&resources.Limits, &resources.Requests} {
			if *list == nil {
				*list = v1.ResourceList{}
			}
			(*list)[v1.ResourceName(name)] = quantity
		}
	}
	return nil
}

// setEnv replaces variables in place, since later ones may refer to them.
func setEnv(container *v1.Container, values map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		variable, found := v1.EnvVar{Name: name, Value: values[name]}, false
		for i := range container.Env {
			if container.Env[i].Name == name {
				container.Env[i], found = variable, true
			}
		}
		if !found {
			container.Env = append(container.Env, variable)
		}
	}
}
