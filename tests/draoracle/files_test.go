package draoracle

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/shim/gen/berthv1"
)

// writeManifests returns the path of a file for `berth plan -f`.
func writeManifests(t *testing.T, folder string, objects []object) string {
	var text []byte
	for _, o := range objects {
		kinds, _, err := legacyscheme.Scheme.ObjectKinds(o)
		require.NoError(t, err)
		typed := o.DeepCopyObject()
		typed.GetObjectKind().SetGroupVersionKind(kinds[0])
		document, err := yaml.Marshal(typed)
		require.NoError(t, err)
		text = fmt.Appendf(text, "---\n%s", document)
	}
	path := filepath.Join(folder, "cluster.yaml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func plan(t *testing.T, objects []object) []*berthv1.PlannedPod {
	command := exec.CommandContext(t.Context(), "berth", "plan", "-o", "json", "-f", writeManifests(t, t.TempDir(), objects))
	command.Stderr = t.Output()
	output, err := command.Output()
	if _, isStatus := errors.AsType[*exec.ExitError](err); !isStatus { // The status tells whether all pods fit.
		require.NoError(t, err)
	}
	var result berthv1.Plan
	require.NoError(t, protojson.Unmarshal(output, &result))
	return result.GetPods()
}

// scene returns the objects that bear on a pod, on one node or on all. Grants appear as allocations.
func (c *comparison) scene(pod *v1.Pod, node string) (objects []object) {
	for _, o := range c.objects {
		switch typed := o.(type) {
		case *v1.Pod:
			continue
		case *v1.Node:
			if node != "" && typed.Name != node {
				continue
			}
		case *resourcev1.ResourceSlice:
			if pool := typed.Spec.Pool.Name; node != "" && pool != node && slices.Contains(c.nodeNames, pool) {
				continue
			}
		case *resourcev1.ResourceClaim:
			if c.upstream.allocations[typed.Name] == nil && !slices.Contains(c.claimsOf(pod), typed) {
				continue
			}
			claim := typed.DeepCopy()
			claim.Status, o = resourcev1.ResourceClaimStatus{Allocation: c.upstream.allocations[claim.Name]}, claim
		}
		objects = append(objects, o)
	}
	return append(objects, pod)
}

// comparePlan checks that an engine which reads the cluster from a file agrees with the live one.
func (c *comparison) comparePlan() {
	c.addPod()
	c.send()
	pod := pick(c.generator, c.backlog()...)
	nodes, planned := c.compare(pod), plan(c.t, c.scene(pod, ""))
	if len(planned) != 1 || slices.Contains(nodes, planned[0].GetNode()) != (len(nodes) > 0) || len(nodes) == 0 && planned[0].Node != nil {
		c.fail(pod, "", "the pod fits %v, but `berth plan` gives %v", nodes, planned)
	}
	c.counts.note("plan: placed", len(nodes) > 0)
	c.counts.note("plan: pending", len(nodes) == 0)
}

func (c *comparison) fail(pod *v1.Pod, node, format string, args ...any) {
	c.t.Helper()
	var specs []resourcev1.DeviceClaim
	for _, claim := range c.claimsOf(pod) {
		specs = append(specs, claim.Spec.Devices)
	}
	c.t.Fatalf("step %d, %s on %q: %s\nIts claims:\n%sWith -artifacts, this is kept: berth plan -f %s",
		c.step, pod.Name, node, fmt.Sprintf(format, args...), c.yaml(specs), writeManifests(c.t, c.t.ArtifactDir(), c.scene(pod, node)))
}

func (c *comparison) yaml(value any) []byte {
	text, err := yaml.Marshal(value)
	require.NoError(c.t, err)
	return text
}
