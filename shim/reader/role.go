// Package reader lets the users of `kubectl berth` reach the leader's pod, and no other.
package reader

import (
	"context"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

// How soon the Role is mended after a failed write, or after a deployment tool has replaced it.
const checkPeriod = 5 * time.Second

// Role is the Role that readers are bound to. It and Berth's pods are in the Lease's namespace.
type Role struct {
	Client kubernetes.Interface
	Name   string
	Lease  cache.ObjectName
}

// Keep writes the Role's rules, and restores them if they change, until ctx is done.
func (r Role) Keep(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := r.update(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Could not let readers reach the leader; retrying", "role", klog.KRef(r.Lease.Namespace, r.Name))
		}
	}, checkPeriod)
}

// The Role is read before the Lease, so a deposed leader either writes the right pod or meets a conflict.
func (r Role) update(ctx context.Context) error {
	roles := r.Client.RbacV1().Roles(r.Lease.Namespace)
	role, err := roles.Get(ctx, r.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	lease, err := r.Client.CoordinationV1().Leases(r.Lease.Namespace).Get(ctx, r.Lease.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	leader, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	rules := r.rulesFor(leader)
	if leader == "" || equality.Semantic.DeepEqual(role.Rules, rules) {
		return nil
	}
	role.Rules = rules
	_, err = roles.Update(ctx, role, metav1.UpdateOptions{})
	return err
}

func (r Role) rulesFor(pod string) []rbacv1.PolicyRule {
	allow := func(group, resource, name string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: []string{name}, Verbs: verbs}
	}
	return []rbacv1.PolicyRule{
		allow(coordinationv1.GroupName, "leases", r.Lease.Name, "get"),
		// kubectl reads the pod before it forwards a port.
		allow(v1.GroupName, "pods", pod, "get"),
		// A WebSocket begins with a GET, and SPDY with a POST.
		allow(v1.GroupName, "pods/portforward", pod, "get", "create"),
	}
}
