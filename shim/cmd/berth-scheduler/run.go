package main

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	eventsclient "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	appconfig "k8s.io/kubernetes/cmd/kube-scheduler/app/config"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"

	"berth.dev/berth/shim/bind"
	"berth.dev/berth/shim/claims"
	"berth.dev/berth/shim/engine"
	"berth.dev/berth/shim/evict"
	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/hamimetrics"
	"berth.dev/berth/shim/kube"
	"berth.dev/berth/shim/mirror"
	"berth.dev/berth/shim/nodelock"
	"berth.dev/berth/shim/plugin"
	"berth.dev/berth/shim/reader"
	"berth.dev/berth/shim/review"
	"berth.dev/berth/shim/usage"
	"berth.dev/berth/shim/webhook"
	"berth.dev/berth/shim/workloads"
)

// run wires the parts together and schedules until ctx is done or the lead is lost.
func run(ctx context.Context, upstream *options.Options, own flags) error {
	nodePool, err := labels.Parse(own.nodeSelector)
	if err != nil {
		return fmt.Errorf("--node-selector: %w", err)
	}
	podGroups, err := labels.Parse(own.podGroupSelector)
	if err != nil {
		return fmt.Errorf("--pod-group-selector: %w", err)
	}
	connection, err := engine.Dial(own.engineAddress)
	if err != nil {
		return err
	}
	defer connection.Close()
	rpc, inspector := berthv1.NewSchedulerClient(connection), berthv1.NewInspectorClient(connection)

	berth := &plugin.Plugin{
		Engine:    engine.NewClient(rpc),
		OnDeposed: func(err error) { exitUnlessStopping(ctx, err, "Lost the lead") },
	}
	plugin.TrimProfiles()
	config, sched, err := app.Setup(ctx, upstream, app.WithPlugin(plugin.Name,
		func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return berth, nil }))
	if err != nil {
		return err
	}
	if config.ComponentConfig.DelayCacheUntilActive {
		return errors.New("delayCacheUntilActive must be false: a standby needs its cache to serve the webhook")
	}
	nameHolderAfterPod(config, own.podName)
	var schedulerNames []string
	for _, profile := range config.ComponentConfig.Profiles {
		schedulerNames = append(schedulerNames, profile.SchedulerName)
	}

	pods := config.InformerFactory.Core().V1().Pods()
	_, err = pods.Informer().AddEventHandler(kube.OnChange(func(before, after *v1.Pod) { berth.Engine.ObservePod(ctx, before, after) }))
	if err != nil {
		return err
	}
	locker, err := nodelock.NewLocker(config.Client, config.InformerFactory, sets.New(schedulerNames...))
	if err != nil {
		return err
	}
	metadataClient, err := metadata.NewForConfig(config.KubeConfig)
	if err != nil {
		return err
	}
	dynamicClient, err := dynamic.NewForConfig(config.KubeConfig)
	if err != nil {
		return err
	}
	berth.Binder = bind.NewBinder(config.Client, pods.Lister(), locker)
	eventsClient, err := eventsclient.NewForConfig(config.KubeConfig)
	if err != nil {
		return err
	}
	broadcaster := events.NewBroadcaster(berth.Binder.AfterBinds(mirror.NotesOnce(&events.EventSinkImpl{Interface: eventsClient})))
	if err := broadcaster.StartRecordingToSinkWithContext(ctx); err != nil {
		return err
	}
	recorder := config.EventBroadcaster.NewRecorder(schedulerNames[0])
	reviewer, err := review.New(ctx, review.Config{
		Engine:    rpc,
		Scheduler: sched,
		Profiles:  config.ComponentConfig.Profiles,
		Pods:      pods.Lister(),
		Evictor: evict.New(evict.Config{
			Client: config.Client, Informers: config.InformerFactory, Recorder: recorder, Fence: berth.Binder, OnDeposed: berth.OnDeposed,
		}),
	})
	if err != nil {
		return err
	}
	retrier := plugin.Retrier{Pods: pods.Lister(), Queue: sched.SchedulingQueue}
	cluster, err := mirror.New(mirror.Config{
		Scheduler: rpc,
		Engine:    berth.Engine,
		Client:    config.Client,
		Metadata:  metadataClient,
		Informers: config.InformerFactory,
		Recorder:  broadcaster.NewRecorder(scheme.Scheme, schedulerNames[0]),
		NodePool:  nodePool,
		Retrier:   retrier,
		Dynamic:   dynamicClient,
		PodGroups: podGroups,
		Review:    reviewer.Submit,
		KeepUsage: usageKeeper(config, usage.Store{Name: own.usageHistory, Scheduler: rpc, Inspector: inspector, Recorder: recorder}),

		SchedulerNames: schedulerNames,
	})
	if err != nil {
		return err
	}
	berth.Flush, berth.AwaitsClaim = cluster.Flush, cluster.AwaitsClaim
	berth.Claims, err = claims.NewWriter(claims.Config{
		Client: config.Client, Informers: config.InformerFactory, Fence: berth.Binder, SchedulerNames: schedulerNames,
		Assume: cluster.AssumeClaim, BindingTimeout: own.deviceBindingTimeout,
	})
	if err != nil {
		return err
	}
	berth.Groups, berth.Members = plugin.NewGroupWaiter(retrier, cluster.HasVolcanoGroups), plugin.NewMemberWaiter(retrier, cluster)
	_, err = pods.Informer().AddEventHandler(kube.OnChange(func(before, after *v1.Pod) {
		berth.Groups.ObservePod(before, after)
		berth.Members.ObservePod(before, after)
	}))
	if err != nil {
		return err
	}
	admitter := &workloads.Admitter{Scheduler: rpc, Dynamic: dynamicClient, SchedulerNames: schedulerNames, KeepDefaultScheduler: own.keepDefaultScheduler}
	err = berth.Install(ctx, sched, broadcaster, func() {
		// Fence out earlier leaders first, so that the snapshot has every pod and claim that they wrote.
		if err := fenceEarlierLeaders(ctx, config, berth.Binder); err != nil {
			berth.OnDeposed(err)
			return
		}
		if err := berth.Claims.Sweep(ctx); err != nil {
			exitUnlessStopping(ctx, err, "Could not watch the claims")
		}
		go keepReaderRole(ctx, config, own.readerRole)
		go workloads.Refresher{Admitter: admitter, Client: config.Client, Pods: pods.Lister()}.Run(ctx)
		cluster.Lead()
	})
	if err != nil {
		return err
	}

	collector := hamimetrics.Collector{Inspector: inspector, Pods: pods.Lister(), Leading: cluster.Leading}
	if err := serveMetrics(ctx, own, collector, cluster.Ready); err != nil {
		return err
	}
	if err := serveWebhook(ctx, own, webhook.Handler{Admitter: admitter, Recorder: recorder}); err != nil {
		return err
	}
	go cluster.Run(ctx)
	go reviewer.Run(ctx)
	if err := app.Run(ctx, config, sched); ctx.Err() == nil {
		return err
	}
	return nil
}

// `kubectl berth` reads the leader's pod from the Lease, and a host name need not be the pod's.
func nameHolderAfterPod(config *appconfig.CompletedConfig, podName string) {
	if config.LeaderElection == nil || podName == "" {
		return
	}
	if lock, isLease := config.LeaderElection.Lock.(*resourcelock.LeaseLock); isLease {
		lock.LockConfig.Identity = podName + "_" + string(uuid.NewUUID())
	}
}

func fenceEarlierLeaders(ctx context.Context, config *appconfig.CompletedConfig, binder *bind.Binder) error {
	if config.LeaderElection == nil {
		return nil
	}
	return binder.BeginTerm(ctx, leaseOf(config), config.LeaderElection.Lock.Identity())
}

func keepReaderRole(ctx context.Context, config *appconfig.CompletedConfig, name string) {
	if config.LeaderElection != nil && name != "" {
		reader.Role{Client: config.Client, Name: name, Lease: leaseOf(config)}.Keep(ctx)
	}
}

func usageKeeper(config *appconfig.CompletedConfig, store usage.Store) func(context.Context) {
	if store.Name == "" {
		return nil
	}
	store.ConfigMaps = config.Client.CoreV1().ConfigMaps(leaseOf(config).Namespace)
	return store.Keep
}

func leaseOf(config *appconfig.CompletedConfig) cache.ObjectName {
	election := config.ComponentConfig.LeaderElection
	return cache.NewObjectName(election.ResourceNamespace, election.ResourceName)
}

func exitUnlessStopping(ctx context.Context, err error, message string) {
	if ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, message)
		klog.FlushAndExit(klog.ExitFlushTimeout, 1)
	}
}
