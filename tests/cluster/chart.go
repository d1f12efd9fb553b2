package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
)

// Where Berth is installed. Release is also the name of its Lease and its service account.
const (
	Namespace = "berth-system"
	Release   = "berth"
)

// FindChart looks for deploy/berth from the working directory upwards.
func FindChart() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		chart := filepath.Join(dir, "deploy", "berth")
		if _, err := os.Stat(chart); err == nil {
			return chart, nil
		}
	}
	return "", errors.New("no deploy/berth above the working directory")
}

// RenderChart runs `helm template` with values in YAML and any further flags.
func RenderChart(ctx context.Context, chart, values string, flags ...string) (string, error) {
	args := []string{"template", Release, chart, "--namespace=" + Namespace, "--values=-"}
	return output(exec.CommandContext(ctx, "helm", append(args, flags...)...), values)
}

// Decode reads a stream of YAML documents into objects of Kubernetes' built-in types.
func Decode(manifests string) ([]runtime.Object, error) {
	var objects []runtime.Object
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifests)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		object, _, err := scheme.Codecs.UniversalDeserializer().Decode(document, nil, nil)
		if err != nil {
			return nil, fmt.Errorf("%w in:\n%s", err, document)
		}
		objects = append(objects, object)
	}
}
