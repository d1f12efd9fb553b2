// Package workloads fetches the objects from which operators make pods, so that the engine can make
// gangs of them. The engine says which object it needs, so no kind is named here.
package workloads

import (
	"context"
	"fmt"
	"path"
	"time"

	"golang.org/x/sync/singleflight"
	"google.golang.org/protobuf/types/known/structpb"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
)

// Well within the webhook's own timeout, so that the pod still gets its other edits.
const fetchTimeout = 3 * time.Second

// An Admitter asks the engine what to do with a pod.
type Admitter struct {
	Scheduler berthv1.SchedulerClient
	Dynamic   dynamic.Interface
	// The scheduler names that Berth serves. Pods that request devices get the first.
	SchedulerNames       []string
	KeepDefaultScheduler bool

	// The pods of one workload come in a burst.
	fetches singleflight.Group
}

// Admit returns the engine's verdict. If that still names a workload, the workload could not be read,
// and the verdict's warning says why, unless the workload does not exist.
func (a *Admitter) Admit(ctx context.Context, pod *v1.Pod) (*berthv1.AdmitResponse, error) {
	message, err := wire.Pod(pod)
	if err != nil {
		return nil, err
	}
	question := &berthv1.AdmitRequest{Pod: message, SchedulerNames: a.SchedulerNames, KeepDefaultScheduler: a.KeepDefaultScheduler}
	verdict, err := a.Scheduler.Admit(ctx, question)
	if ref := verdict.GetWorkload(); ref != nil {
		if question.Workload, err = a.fetch(ctx, pod.Namespace, ref); err != nil {
			if !apierrors.IsNotFound(err) {
				verdict.Warning = fmt.Sprintf("could not get %s %s/%s: %v", ref.GetResource(), pod.Namespace, ref.GetName(), err)
			}
			return verdict, nil
		}
		second, err := a.Scheduler.Admit(ctx, question)
		if err == nil {
			return second, nil
		}
		verdict.Warning = fmt.Sprintf("the engine could not read %s %s/%s: %v", ref.GetResource(), pod.Namespace, ref.GetName(), err)
	}
	if err != nil {
		return nil, fmt.Errorf("asking the engine: %w", err)
	}
	return verdict, nil
}

// fetch goes to the API server, as a cache may not have a workload yet when its first pod comes.
func (a *Admitter) fetch(ctx context.Context, namespace string, ref *berthv1.WorkloadRef) (*structpb.Struct, error) {
	version, err := schema.ParseGroupVersion(ref.GetApiVersion())
	if err != nil {
		return nil, err
	}
	key := path.Join(ref.GetApiVersion(), ref.GetResource(), namespace, ref.GetName())
	result, err, _ := a.fetches.Do(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		object, err := a.Dynamic.Resource(version.WithResource(ref.GetResource())).Namespace(namespace).Get(ctx, ref.GetName(), metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		object.SetManagedFields(nil)
		return structpb.NewStruct(object.Object)
	})
	workload, _ := result.(*structpb.Struct)
	return workload, err
}
