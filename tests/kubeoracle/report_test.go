package kubeoracle

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
)

func (v verdict) whyNot(node string) string {
	status, ok := v.refusals[node]
	if !ok {
		return "it is not a node of the pool"
	}
	return status.Plugin() + ": " + status.Message()
}

// fail ends the cluster's test. It shows the objects closest to the disagreement, and saves them all.
func (c *comparison) fail(pod *v1.Pod, node, format string, arguments ...any) {
	c.t.Helper()
	path := filepath.Join(c.t.ArtifactDir(), "cluster.yaml")
	require.NoError(c.t, os.WriteFile(path, []byte(c.manifests(c.cluster.objects)), 0o600))
	var grants []string
	for _, assumed := range c.upstream.assumed {
		grants = append(grants, assumed.pod.Name+" on "+assumed.pod.Spec.NodeName)
	}
	c.t.Fatalf("step %d, pod %s/%s: %s\ngrants: %q\nRun with -seed=%d -artifacts to keep the whole cluster in %s\n%s",
		c.step, pod.Namespace, pod.Name, fmt.Sprintf(format, arguments...), grants, c.seed, path, c.manifests(c.involved(pod, node)))
}

// involved lists the pod with its storage, and the node with its pods.
func (c *comparison) involved(pod *v1.Pod, node string) []object {
	wanted := []string{pod.Name, node}
	for _, claim := range claimsOf(c.cluster.store, pod) {
		class := volume.GetPersistentVolumeClaimClass(claim)
		wanted = append(wanted, claim.Name, claim.Spec.VolumeName, class, provisioners[class])
	}
	return where(c.cluster.store, func(o object) bool {
		other, isPod := o.(*v1.Pod)
		return slices.Contains(wanted, o.GetName()) || isPod && isAssigned(other) && other.Spec.NodeName == node
	})
}

// manifests writes each object on a line, in a form that `berth plan -f` reads.
func (c *comparison) manifests(objects []object) string {
	var text strings.Builder
	for _, o := range objects {
		typed := o.DeepCopyObject()
		kinds, _, err := legacyscheme.Scheme.ObjectKinds(typed)
		require.NoError(c.t, err)
		typed.GetObjectKind().SetGroupVersionKind(kinds[0])
		line, err := json.Marshal(typed)
		require.NoError(c.t, err)
		fmt.Fprintf(&text, "---\n%s\n", line)
	}
	return text.String()
}
