package main

import (
	"context"

	"k8s.io/client-go/kubernetes/scheme"
	eventsclient "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/kubernetes/pkg/scheduler"

	"berth.dev/berth/shim/bind"
	"berth.dev/berth/shim/plugin"
)

// recordAfterBinds replaces the profiles' recorders, since kube-scheduler has no setting for their sink.
func recordAfterBinds(ctx context.Context, kubeConfig *rest.Config, sched *scheduler.Scheduler, binder *bind.Binder) error {
	client, err := eventsclient.NewForConfig(kubeConfig)
	if err != nil {
		return err
	}
	broadcaster := events.NewBroadcaster(binder.AfterBinds(&events.EventSinkImpl{Interface: client}))
	for name, profile := range sched.Profiles {
		sched.Profiles[name] = plugin.WithRecorder(profile, broadcaster.NewRecorder(scheme.Scheme, name))
	}
	return broadcaster.StartRecordingToSinkWithContext(ctx)
}
