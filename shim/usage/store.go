// Package usage stores the engine's history of usage in ConfigMaps, one for each day.
package usage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

const (
	// Label is on each day's ConfigMap, and DamagedLabel on those kept aside. Both have the Store's name.
	Label        = "berth.dev/usage"
	DamagedLabel = "berth.dev/damaged-usage"
	// DataKey has the record.
	DataKey = "record.binpb.gz"

	// The days take turns in as many ConfigMaps as the engine keeps days. So nothing is ever deleted, and
	// the chart can allow updates of these names alone.
	slots         = 91
	secondsPerDay = 24 * 60 * 60

	// A failover loses this much and the wait for the Lease, which together stay under a minute.
	savePeriod = 20 * time.Second
	// Scheduling waits for the first try to restore the history, so that must end soon.
	firstTryTimeout = 5 * time.Second
	laterTimeout    = time.Minute
)

// Store is where one installation keeps its history.
type Store struct {
	// Name begins the ConfigMaps' names.
	Name       string
	ConfigMaps corev1.ConfigMapInterface
	Scheduler  berthv1.SchedulerClient
	Inspector  berthv1.InspectorClient
	Recorder   events.EventRecorder
}

// Keep gives the engine the stored history and returns. It then stores what the engine counts until ctx
// is done, which must be before that engine is replaced. Failures are logged, and tried again.
func (s Store) Keep(ctx context.Context) {
	k := &keeper{Store: s}
	k.step(ctx, firstTryTimeout, k.restore)
	go wait.NonSlidingUntilWithContext(ctx, func(ctx context.Context) { k.step(ctx, laterTimeout, k.save) }, savePeriod)
}

type keeper struct {
	Store
	// The end of the record in each ConfigMap, by name. Nil until the history is restored.
	stored map[string]*timestamppb.Timestamp
	// The damaged ConfigMaps that have no copy yet, and so must not be overwritten.
	damaged map[string]bool
}

func (k *keeper) step(ctx context.Context, timeout time.Duration, do func(context.Context) error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := do(limited); err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Could not keep the history of usage; retrying")
	}
}

func (k *keeper) restore(ctx context.Context) error {
	list, err := k.ConfigMaps.List(ctx, metav1.ListOptions{LabelSelector: Label + "=" + k.Name})
	if err != nil {
		return err
	}
	stored := map[string]*timestamppb.Timestamp{}
	damaged := map[string]bool{}
	var failures []error
	for _, object := range list.Items {
		if len(object.Data)+len(object.BinaryData) == 0 {
			continue
		}
		record, damage := decode(object.BinaryData[DataKey])
		if damage == nil {
			changes := &berthv1.Changes{UsageRecords: []*berthv1.UsageRecord{record}}
			response, err := k.Scheduler.Apply(ctx, &berthv1.ApplyRequest{Changes: changes})
			if err != nil {
				return err
			}
			if len(response.GetProblems()) == 0 {
				stored[object.Name] = record.GetEndTime()
				continue
			}
			damage = errors.New(response.GetProblems()[0].GetMessage())
		}
		if err := k.setAside(ctx, &object, damage); err != nil {
			damaged[object.Name] = true
			failures = append(failures, err)
		}
	}
	k.stored, k.damaged = stored, damaged
	return errors.Join(failures...)
}

// setAside moves the contents of a damaged ConfigMap to one that nothing reads or overwrites.
func (k *keeper) setAside(ctx context.Context, damaged *v1.ConfigMap, damage error) error {
	aside := &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: damaged.Name + "-damaged-" + damaged.ResourceVersion, Labels: map[string]string{DamagedLabel: k.Name}},
		Data:       damaged.Data,
		BinaryData: damaged.BinaryData,
	}
	if _, err := k.ConfigMaps.Create(ctx, aside, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("setting aside the damaged %s: %w", damaged.Name, err)
	}
	klog.FromContext(ctx).Error(damage, "A day of the history of usage is damaged", "configMap", klog.KObj(damaged), "keptAs", aside.Name)
	kube.Warn(k.Recorder, damaged, "DamagedUsage", fmt.Sprintf("This day's usage cannot be read, and is kept in %s: %v", aside.Name, damage))
	emptied := damaged.DeepCopy()
	emptied.Data, emptied.BinaryData = nil, nil
	// If this fails, the next leader only reports it again.
	_, _ = k.ConfigMaps.Update(ctx, emptied, metav1.UpdateOptions{})
	return nil
}

func (k *keeper) save(ctx context.Context) error {
	// An engine that lacks the stored days would overwrite them with less.
	var failures []error
	if k.stored == nil || len(k.damaged) > 0 {
		err := k.restore(ctx)
		if k.stored == nil {
			return err
		}
		failures = append(failures, err)
	}
	response, err := k.Inspector.UsageRecords(ctx, &berthv1.UsageRecordsRequest{StoredEndTimes: slices.Collect(maps.Values(k.stored))})
	if err != nil {
		return err
	}
	for _, record := range response.GetRecords() {
		failures = append(failures, k.write(ctx, record))
	}
	return errors.Join(failures...)
}

// A record is one leader's whole account of its day. So a late write by a deposed leader counts nothing
// twice, and needs no fence.
func (k *keeper) write(ctx context.Context, record *berthv1.UsageRecord) error {
	data, err := encode(record)
	if err != nil {
		return err
	}
	object := &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:        fmt.Sprint(k.Name, "-", record.GetStartTime().GetSeconds()/secondsPerDay%slots),
			Labels:      map[string]string{Label: k.Name},
			Annotations: map[string]string{"berth.dev/day": record.GetStartTime().AsTime().Format(time.DateOnly)},
		},
		BinaryData: map[string][]byte{DataKey: data},
	}
	if k.damaged[object.Name] {
		return nil
	}
	if _, err = k.ConfigMaps.Update(ctx, object, metav1.UpdateOptions{}); apierrors.IsNotFound(err) {
		_, err = k.ConfigMaps.Create(ctx, object, metav1.CreateOptions{})
	}
	if err == nil {
		k.stored[object.Name] = record.GetEndTime()
	}
	return err
}
