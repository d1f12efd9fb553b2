// Package evict removes the engine's victims, and tells each of them why.
//
// It uses the Eviction API, which checks and spends a disruption budget in one step. A plain deletion
// could race with a drain for a budget's last disruption.
package evict

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	policylisters "k8s.io/client-go/listers/policy/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

const (
	maxConcurrentEvictions = 16
	requestTimeout         = 10 * time.Second
)

// Three seconds in all. Any longer, and the preemptor may no longer want the room.
var retries = wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Steps: 5}

// Fence keeps a deposed leader from evicting.
type Fence interface {
	TermLabels() map[string]string
	// CheckTerm returns an error if a later term has begun.
	CheckTerm(context.Context) error
}

// Config is what an Evictor works with.
type Config struct {
	Client    kubernetes.Interface
	Informers informers.SharedInformerFactory
	Recorder  events.EventRecorder
	Fence     Fence
	OnDeposed func(error)
}

// Evictor is safe for concurrent use.
type Evictor struct {
	config  Config
	pods    corelisters.PodLister
	budgets policylisters.PodDisruptionBudgetLister
	slots   *semaphore.Weighted
}

// New returns an Evictor. Call it before the informers start.
func New(config Config) *Evictor {
	return &Evictor{
		config:  config,
		pods:    config.Informers.Core().V1().Pods().Lister(),
		budgets: config.Informers.Policy().V1().PodDisruptionBudgets().Lister(),
		slots:   semaphore.NewWeighted(maxConcurrentEvictions),
	}
}

// Refusal is the error for a victim that cannot be evicted.
type Refusal struct {
	Victim *v1.Pod
	Cause  error
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("pod %s cannot be evicted: %v", klog.KObj(r.Victim), r.Cause)
}

// Rehearse tries the evictions as dry runs, to find a refusal before any victim is evicted. It asks only
// in namespaces with disruption budgets: the engine's copy of a budget may be outdated.
func (e *Evictor) Rehearse(ctx context.Context, evictions []*berthv1.Eviction) *Refusal {
	return e.forEachVictim(evictions, func(victim *v1.Pod, _ string) error {
		if budgets, _ := e.budgets.PodDisruptionBudgets(victim.Namespace).List(labels.Everything()); len(budgets) == 0 {
			return nil
		}
		_, err := e.post(ctx, victim, metav1.DryRunAll)
		return err
	})
}

// Evict returns once every victim has been evicted, or its retries have run out.
func (e *Evictor) Evict(ctx context.Context, evictions []*berthv1.Eviction) *Refusal {
	return e.forEachVictim(evictions, func(victim *v1.Pod, reason string) error {
		return retry.OnError(retries, func(error) bool { return ctx.Err() == nil }, func() error {
			if err := e.slots.Acquire(ctx, 1); err != nil {
				return err
			}
			defer e.slots.Release(1)
			evicted, err := e.post(ctx, victim)
			if evicted {
				e.explain(ctx, victim, reason)
			}
			return err
		})
	})
}

// forEachVictim calls act for each victim that is not terminating already, and returns the first
// refusal.
func (e *Evictor) forEachVictim(evictions []*berthv1.Eviction, act func(victim *v1.Pod, reason string) error) *Refusal {
	var group errgroup.Group
	group.SetLimit(maxConcurrentEvictions)
	for _, eviction := range evictions {
		victim := kube.FindPod(e.pods, kube.VictimOf(eviction))
		if victim == nil || victim.DeletionTimestamp != nil {
			continue
		}
		group.Go(func() error {
			if err := act(victim, eviction.GetReason()); err != nil {
				return &Refusal{victim, err}
			}
			return nil
		})
	}
	var refusal *Refusal
	errors.As(group.Wait(), &refusal)
	return refusal
}

// post sends one Eviction. It returns false and no error if the victim has already gone.
func (e *Evictor) post(ctx context.Context, victim *v1.Pod, dryRun ...string) (evicted bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: victim.Namespace, Name: victim.Name, Labels: e.config.Fence.TermLabels()},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(victim.UID)), DryRun: dryRun},
	}
	// The client's own retries would sleep for as long as a budget's refusal suggests.
	err := e.config.Client.CoreV1().RESTClient().Post().Namespace(victim.Namespace).Resource("pods").Name(victim.Name).
		SubResource("eviction").MaxRetries(0).Body(eviction).Do(ctx).Error()
	if apierrors.IsForbidden(err) {
		if deposed := e.config.Fence.CheckTerm(ctx); deposed != nil {
			e.config.OnDeposed(fmt.Errorf("%w: %w", deposed, err))
		}
	}
	if err == nil {
		return true, nil
	}
	if cached, _ := e.pods.Pods(victim.Namespace).Get(victim.Name); apierrors.IsNotFound(err) || cached == nil || cached.UID != victim.UID {
		return false, nil
	}
	return false, err
}

// explain records why the victim was evicted, in an event and in its DisruptionTarget condition. It runs
// after the eviction, which would overwrite that condition.
func (e *Evictor) explain(ctx context.Context, victim *v1.Pod, reason string) {
	logger := klog.FromContext(ctx)
	logger.V(2).Info("Evicted a pod", "pod", klog.KObj(victim), "reason", reason)
	kube.Warn(e.config.Recorder, victim, "Preempted", reason)

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	patch, _ := json.Marshal(map[string]any{ // Strings and times always marshal.
		"metadata": kube.Metadata{UID: victim.UID},
		"status": v1.PodStatus{Conditions: []v1.PodCondition{{
			Type: v1.DisruptionTarget, Status: v1.ConditionTrue, LastTransitionTime: metav1.Now(),
			Reason: v1.PodReasonPreemptionByScheduler, Message: reason,
		}}},
	})
	_, err := e.config.Client.CoreV1().Pods(victim.Namespace).Patch(ctx, victim.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if err != nil && !apierrors.IsNotFound(err) {
		logger.Error(err, "Could not put the reason in a victim's condition", "pod", klog.KObj(victim))
	}
}
