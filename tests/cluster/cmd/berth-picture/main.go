// Command berth-picture draws who sits on which card. It reads the output of
// `kubectl get nodes,pods,resourceslices,resourceclaims --all-namespaces -o json`.
package main

import (
	"fmt"
	"io"
	"os"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"berth.dev/berth/tests/cluster/picture"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "berth-picture:", err)
		os.Exit(1)
	}
}

func run() error {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	decoder := scheme.Codecs.UniversalDeserializer()
	var list corev1.List
	if err := runtime.DecodeInto(decoder, input, &list); err != nil {
		return err
	}
	var objects picture.Objects
	for _, item := range list.Items {
		object, err := runtime.Decode(decoder, item.Raw)
		if err != nil {
			return err
		}
		switch object := object.(type) {
		case *corev1.Node:
			objects.Nodes = append(objects.Nodes, *object)
		case *corev1.Pod:
			objects.Pods = append(objects.Pods, *object)
		case *resourceapi.ResourceSlice:
			objects.Slices = append(objects.Slices, *object)
		case *resourceapi.ResourceClaim:
			objects.Claims = append(objects.Claims, *object)
		}
	}
	return picture.Draw(os.Stdout, objects)
}
