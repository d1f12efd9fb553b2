package bind

import (
	"context"
	"fmt"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

// The labels of a Binding that the admission policy compares with the Lease. Terms count from zero
// again in a new Lease, so a term means nothing without its Lease's uid.
const (
	LeaseLabel = "berth.dev/lease-uid"
	TermLabel  = "berth.dev/leader-term"
)

const (
	fencePollInterval = 100 * time.Millisecond
	fencePatience     = 5 * time.Second
)

// BeginTerm marks later Bindings with this leader's term, and returns once those of earlier leaders are
// refused. Call it before the first Bind.
func (b *Binder) BeginTerm(ctx context.Context, leaseName cache.ObjectName, identity string) error {
	logger := klog.FromContext(ctx)
	var lease *coordinationv1.Lease
	err := wait.PollUntilContextCancel(ctx, fencePollInterval, true, func(ctx context.Context) (bool, error) {
		var err error
		if lease, err = b.client.CoordinationV1().Leases(leaseName.Namespace).Get(ctx, leaseName.Name, metav1.GetOptions{}); err != nil {
			logger.Error(err, "Could not read the Lease; retrying")
		}
		return err == nil, nil
	})
	if err != nil {
		return err
	}
	if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != identity {
		return fmt.Errorf("the Lease has passed to %q", holder)
	}
	term := ptr.Deref(lease.Spec.LeaseTransitions, 0)
	b.termLabels = termLabels(lease, term)

	// The policy reads the Lease from a cache, so only a refusal shows that it knows of this term.
	probe := &v1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: lease.Namespace, Name: "berth-fence-probe", Labels: termLabels(lease, term-1)},
		Target:     v1.ObjectReference{Kind: "Node", Name: "berth-fence-probe"},
	}
	err = wait.PollUntilContextTimeout(ctx, fencePollInterval, fencePatience, true, func(ctx context.Context) (bool, error) {
		err := b.client.CoreV1().Pods(probe.Namespace).Bind(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return apierrors.IsForbidden(err), nil
	})
	if err != nil {
		logger.Error(nil, "No admission policy refuses a deposed leader's Bindings; scheduling without that guard")
	}
	return context.Cause(ctx)
}

func termLabels(lease *coordinationv1.Lease, term int32) map[string]string {
	return map[string]string{LeaseLabel: string(lease.UID), TermLabel: strconv.Itoa(int(term))}
}
