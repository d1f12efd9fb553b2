package cluster

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AddNodes creates nodes, and waits until they are Ready and free of the not-ready taint that every
// new node gets.
func (c *Cluster) AddNodes(ctx context.Context, nodes ...*corev1.Node) error {
	const parallelRequests = 16
	client := c.Client.CoreV1().Nodes()
	var creations errgroup.Group
	creations.SetLimit(parallelRequests)
	for _, node := range nodes {
		creations.Go(func() error {
			_, err := client.Create(ctx, node, metav1.CreateOptions{})
			return err
		})
	}
	if err := creations.Wait(); err != nil {
		return err
	}
	for _, node := range nodes {
		err := await(ctx, func(ctx context.Context) error {
			current, err := client.Get(ctx, node.Name, metav1.GetOptions{})
			if err == nil && !isReady(current) {
				return fmt.Errorf("node %s is not ready", node.Name)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
	}) && !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeNotReady
	})
}
