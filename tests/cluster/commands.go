package cluster

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Command prepares a program, such as kubectl or helm, to talk to this cluster and no other.
func (c *Cluster) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	// Helm's variables would override the kubeconfig.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HELM_KUBE")
	})
	cmd.Env = append(cmd.Env, "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kubectl-cache"))
	return cmd
}

// Kubectl runs kubectl and returns its standard output. An error includes its standard error.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	return output(c.Command(ctx, "kubectl", args...), "")
}

// Apply runs `kubectl apply` on the manifests, with any further flags.
func (c *Cluster) Apply(ctx context.Context, manifests string, flags ...string) error {
	args := append([]string{"apply", "--filename=-"}, flags...)
	_, err := output(c.Command(ctx, "kubectl", args...), manifests)
	return err
}

func output(cmd *exec.Cmd, stdin string) (string, error) {
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, &stderr)
	}
	return string(stdout), nil
}

func succeeds(command []string) probe {
	return func(ctx context.Context) error {
		_, err := output(exec.CommandContext(ctx, command[0], command[1:]...), "")
		return err
	}
}
