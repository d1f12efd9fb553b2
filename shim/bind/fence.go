package bind

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

// The labels of an Eviction that the admission policy compares with the Lease. A term is the Lease's
// count of leader changes. It starts from zero in a new Lease, so it needs the Lease's uid beside it.
const (
	LeaseLabel = "berth.dev/lease-uid"
	TermLabel  = "berth.dev/leader-term"
)

// FieldManager encodes a Lease and term as a Binding's field manager. Labels cannot be used there,
// because a Binding's labels would be copied to its pod.
func FieldManager(lease types.UID, term int32) string {
	return fmt.Sprintf("berth.dev/%s/%d", lease, term)
}

const (
	fencePollInterval = 100 * time.Millisecond
	fencePatience     = 5 * time.Second
)

// ErrDeposed means that another replica has held the Lease since this one gained it.
var ErrDeposed = errors.New("the Lease has passed to another leader")

// BeginTerm marks later writes with this leader's term, and returns once those of earlier leaders are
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
	if ptr.Deref(lease.Spec.HolderIdentity, "") != identity {
		return ErrDeposed
	}
	b.lease = lease

	// The policy reads the Lease from a cache, which may be behind. So send a dry-run Binding with the
	// previous term until it is refused.
	probe := &v1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: lease.Namespace, Name: "berth-fence-probe"},
		Target:     v1.ObjectReference{Kind: "Node", Name: "berth-fence-probe"},
	}
	err = wait.PollUntilContextTimeout(ctx, fencePollInterval, fencePatience, true, func(ctx context.Context) (bool, error) {
		err := b.create(ctx, probe, metav1.CreateOptions{FieldManager: FieldManager(lease.UID, termOf(lease)-1), DryRun: []string{metav1.DryRunAll}})
		return apierrors.IsForbidden(err), nil
	})
	if err != nil {
		logger.Error(nil, "No admission policy refuses a deposed leader's Bindings; scheduling without that guard")
	}
	return context.Cause(ctx)
}

// deposed says whether a later term has begun. Leader election may not notice: a leader that was frozen
// can wake to find the Lease free, and take it again as if it had never lost it.
func (b *Binder) deposed(ctx context.Context) bool {
	if b.lease == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	current, err := b.client.CoordinationV1().Leases(b.lease.Namespace).Get(ctx, b.lease.Name, metav1.GetOptions{})
	return err == nil && current.UID == b.lease.UID && termOf(current) > termOf(b.lease)
}

// FieldManager marks a Binding, or a write to a claim, as this leader's.
func (b *Binder) FieldManager() string {
	if b.lease == nil {
		return ""
	}
	return FieldManager(b.lease.UID, termOf(b.lease))
}

// TermLabels mark an Eviction as this leader's.
func (b *Binder) TermLabels() map[string]string {
	if b.lease == nil {
		return nil
	}
	return map[string]string{LeaseLabel: string(b.lease.UID), TermLabel: strconv.Itoa(int(termOf(b.lease)))}
}

// CheckTerm returns ErrDeposed if a later term has begun.
func (b *Binder) CheckTerm(ctx context.Context) error {
	if b.deposed(ctx) {
		return ErrDeposed
	}
	return nil
}

func termOf(lease *coordinationv1.Lease) int32 { return ptr.Deref(lease.Spec.LeaseTransitions, 0) }
