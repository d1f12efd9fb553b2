package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/shim/gen/berthv1"
)

// ask runs a command of berth against the leader, once that knows the scene, and fills in its answer.
func (s *scene) ask(answer proto.Message, args ...string) {
	s.t.Helper()
	s.awaitMirrored()
	var stderr bytes.Buffer
	command := s.Command(s.t.Context(), "berth", append(args, "--server", s.leader().EngineAddress, "--output=json")...)
	command.Stderr = &stderr
	// A negative answer may have an exit status of its own.
	output, err := command.Output()
	require.NoError(s.t, protojson.Unmarshal(output, answer), "%v: %s", err, &stderr)
}

// manifestOf writes pods to a file, and returns its path.
func (s *scene) manifestOf(pods ...*v1.Pod) string {
	var documents []string
	for _, pod := range pods {
		pod.APIVersion, pod.Kind = "v1", "Pod"
		document, err := yaml.Marshal(pod)
		require.NoError(s.t, err)
		documents = append(documents, string(document))
	}
	path := filepath.Join(s.t.TempDir(), "pods.yaml")
	require.NoError(s.t, os.WriteFile(path, []byte(strings.Join(documents, "---\n")), 0o600))
	return path
}

// awaitMirrored returns once the engine has the scene's pods, claims, volumes and cordons as they are.
func (s *scene) awaitMirrored() {
	s.t.Helper()
	inspector := berthv1.NewInspectorClient(s.dial(s.leader()))
	s.eventually(func(c *assert.CollectT) {
		var mirrored []string
		parts, err := inspector.Snapshot(s.t.Context(), &berthv1.SnapshotRequest{})
		require.NoError(c, err)
		for {
			part, err := parts.Recv()
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(c, err)
			mirrored = append(mirrored, s.mirroredFacts(part.GetChanges())...)
		}
		assert.ElementsMatch(c, s.storedFacts(c), mirrored)
	})
}

// note adds a fact about an object, if that is the scene's.
func (s *scene) note(facts *[]string, kind string, object interface {
	GetNamespace() string
	GetName() string
}, value any,
) {
	if object.GetNamespace() == s.name || object.GetNamespace() == "" && strings.HasPrefix(object.GetName(), s.name+"-") {
		*facts = append(*facts, fmt.Sprintf("%s %s: %v", kind, object.GetName(), value))
	}
}

func (s *scene) mirroredFacts(changes *berthv1.Changes) (facts []string) {
	for _, node := range changes.GetNodes() {
		s.note(&facts, "node", node.GetMetadata(), node.GetSpec().GetUnschedulable())
	}
	for _, pod := range changes.GetPods() {
		s.note(&facts, "pod", pod.GetMetadata(), pod.GetSpec().GetNodeName())
	}
	for _, claim := range changes.GetPersistentVolumeClaims() {
		s.note(&facts, "claim", claim.GetMetadata(), claim.GetStatus().GetPhase())
	}
	for _, volume := range changes.GetPersistentVolumes() {
		s.note(&facts, "volume", volume.GetMetadata(), volume.GetStatus().GetPhase())
	}
	return facts
}

func (s *scene) storedFacts(c *assert.CollectT) (facts []string) {
	ctx, core, all := s.t.Context(), s.Client.CoreV1(), metav1.ListOptions{}
	nodes, nodesErr := core.Nodes().List(ctx, all)
	pods, podsErr := s.pods.List(ctx, all)
	claims, claimsErr := core.PersistentVolumeClaims(s.name).List(ctx, all)
	volumes, volumesErr := core.PersistentVolumes().List(ctx, all)
	require.NoError(c, errors.Join(nodesErr, podsErr, claimsErr, volumesErr))
	for _, node := range nodes.Items {
		s.note(&facts, "node", &node, node.Spec.Unschedulable)
	}
	for _, pod := range pods.Items {
		s.note(&facts, "pod", &pod, pod.Spec.NodeName)
	}
	for _, claim := range claims.Items {
		s.note(&facts, "claim", &claim, claim.Status.Phase)
	}
	for _, volume := range volumes.Items {
		s.note(&facts, "volume", &volume, volume.Status.Phase)
	}
	return facts
}
