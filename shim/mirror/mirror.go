// Package mirror keeps the engine's copy of the cluster current, and acts on the engine's responses.
package mirror

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/engine"
	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

const reconnectPause = 250 * time.Millisecond

// Retrier puts waiting pods back in the scheduling queue.
type Retrier interface {
	Retry(logger klog.Logger, pods []*berthv1.PodRef)
	RetryAll(logger klog.Logger)
}

// Config is what a Mirror works with.
type Config struct {
	Scheduler berthv1.SchedulerClient
	// Engine is resumed whenever this replica leads and the engine's copy is current.
	Engine    *engine.Client
	Client    kubernetes.Interface
	Metadata  metadata.Interface
	Informers informers.SharedInformerFactory
	Recorder  events.EventRecorder
	NodePool  labels.Selector
	Retrier   Retrier
	Dynamic   dynamic.Interface
	// PodGroups selects the groups that are this scheduler's to read and write.
	PodGroups      labels.Selector
	SchedulerNames []string
	// Review takes the proposals of a Watch response, which are valid until the context ends. It must
	// not block.
	Review func(context.Context, *berthv1.WatchResponse)
	// KeepUsage gives the leader's engine the history of usage, and then stores it in the background until
	// the context ends. It may be nil.
	KeepUsage func(context.Context)
}

// replacesVolcano says that Volcano's scheduler cannot be running, as this one has its name.
func (c Config) replacesVolcano() bool {
	return slices.Contains(c.SchedulerNames, kube.VolcanoSchedulerName)
}

// ownsVolcanoGroups says that the Volcano PodGroups that this scheduler reads are no other's.
func (c Config) ownsVolcanoGroups() bool { return c.replacesVolcano() || !c.PodGroups.Empty() }

// Mirror owns the engine's Sync and Watch streams. A standby runs one too, so that its webhook can
// check quotas, but writes nothing to the cluster.
type Mirror struct {
	kinds
	config      Config
	nodeEditor  *kube.Writer[berthv1.NodeEdit]
	groupEditor *groupEditor
	queueEditor *queueEditor
	gateRemover *gateRemover
	noter       *noter
	throttle    *kube.Throttle

	// Signalled when a feed has changes.
	changed chan struct{}
	// Done once this replica leads.
	standby    context.Context
	endStandby context.CancelFunc
	ready      atomic.Bool

	mu sync.Mutex
	// The batch that is gathering, and the last one that was started.
	next, latest *batch
}

// New returns a Mirror. Call it before the informers start.
func New(config Config) (*Mirror, error) {
	k := newKinds(config)
	m := &Mirror{
		config:      config,
		kinds:       k,
		nodeEditor:  newNodeEditor(config.Client.CoreV1().Nodes()),
		groupEditor: newGroupEditor(config, k.groups),
		queueEditor: newQueueEditor(config, k.queues),
		gateRemover: newGateRemover(config, k.pods),
		noter:       newNoter(config.Recorder),
		throttle:    kube.NewThrottle(),
		changed:     make(chan struct{}, 1),
		next:        newBatch(),
	}
	m.standby, m.endStandby = context.WithCancel(context.Background())
	for f, s := range m.sources {
		if _, err := s.informer.AddEventHandler(kube.OnChange(func(before, after metav1.Object) { m.observe(f, before, after) })); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// sources iterates over every source, with its feed.
func (m *Mirror) sources(yield func(*feed, source) bool) {
	for _, f := range m.feeds {
		for _, s := range f.sources {
			if !yield(f, s) {
				return
			}
		}
	}
}

func (m *Mirror) observe(f *feed, before, after metav1.Object) {
	key := cache.MetaObjectToName(cmp.Or(after, before)).String()
	if f == m.resourceClaims {
		m.observeClaim(key, before, after)
		return
	}
	if after == nil && mayHaveFinished(before) && f.cached(key) == nil {
		time.AfterFunc(finishPatience, func() { m.markChanged(f, key, forDependentPods) })
		return
	}
	m.markChanged(f, key, m.urgencyOf(f, before, after))
	if f == m.pods && m.Leading() {
		m.gateRemover.submit(after)
	}
}

// HasVolcanoGroups says whether the CRD of Volcano's PodGroups is installed.
func (m *Mirror) HasVolcanoGroups() bool {
	return slices.ContainsFunc(m.groups.sources, func(s source) bool { return s.resource == volcanoGroups && !s.undefined.Load() })
}

// MinTaskMembers returns the minTaskMember of a PodGroup, which is empty if the group is unknown.
func (m *Mirror) MinTaskMembers(name cache.ObjectName) map[string]int {
	group, exists := m.groups.cached(name.String()).(*unstructured.Unstructured)
	if !exists {
		return nil
	}
	tasks, _, _ := unstructured.NestedMap(group.Object, "spec", "minTaskMember") // The engine reports a malformed one.
	minimums := make(map[string]int, len(tasks))
	for task, minimum := range tasks {
		count, _ := minimum.(int64)
		minimums[task] = int(count)
	}
	return minimums
}

// Ready says whether the engine has the cluster's state. It stays true while a standby becomes the
// leader, as the engine keeps the standby's copy until the leader's has replaced it.
func (m *Mirror) Ready() bool { return m.ready.Load() }

// Lead ends the standby's session. The mirror then catches up with the API server, and sends a new
// snapshot as the leader.
func (m *Mirror) Lead() { m.endStandby() }

// Leading says whether Lead was called.
func (m *Mirror) Leading() bool { return m.standby.Err() != nil }

// Run opens one session after another until ctx is done.
func (m *Mirror) Run(ctx context.Context) {
	go m.nodeEditor.Run(ctx)
	go m.groupEditor.Run(ctx)
	go m.queueEditor.Run(ctx)
	go m.gateRemover.Run(ctx)
	var synced []cache.InformerSynced
	for _, s := range m.sources {
		if s.private {
			go s.informer.RunWithContext(ctx)
		}
		synced = append(synced, s.informer.HasSynced)
	}
	if !cache.WaitForCacheSync(ctx.Done(), synced...) {
		return
	}
	standbyCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(m.standby, cancel)
	defer m.ready.Store(false)
	m.runSessions(standbyCtx, false)
	if m.Leading() {
		m.gateRemover.submitAll()
	}
	m.runSessions(ctx, true)
}

func (m *Mirror) runSessions(ctx context.Context, leader bool) {
	first := true
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := (&session{Mirror: m, leader: leader}).run(ctx)
		// The engine may not have noticed yet that the standby's stream has ended.
		expected := first && leader && status.Code(err) == codes.AlreadyExists
		first = false
		if ctx.Err() != nil || expected {
			return
		}
		m.ready.Store(false)
		if m.throttle.Allow(err.Error()) {
			klog.FromContext(ctx).Error(err, "The engine lacks the cluster's state; retrying")
		}
	}, reconnectPause)
}
