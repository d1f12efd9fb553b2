package mirror

import (
	"context"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

// newNodeEditor writes the annotations that the engine asks for.
func newNodeEditor(nodes corev1client.NodeInterface) *kube.Writer[berthv1.NodeEdit] {
	return kube.NewWriter("Node", func(ctx context.Context, edit *berthv1.NodeEdit) error {
		_, err := kube.PatchMetadata(ctx, nodes, edit.GetNode(), kube.Metadata{Annotations: edit.GetAnnotations()})
		return err
	})
}
