package review

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"berth.dev/berth/shim/gen/berthv1"
)

// spreads collects the rules that keep a gang's members apart, such as host ports and anti-affinity, as
// the engine's Spread messages. With vetoes alone, the engine would need a scheduling cycle for each
// member.
type spreads struct {
	byName map[string]*berthv1.Spread
	all    []*berthv1.Spread
}

func (s *spreads) join(member *berthv1.PodRef, name, nodeLabel string, strict bool) {
	spread := s.byName[name]
	if spread == nil {
		if s.byName == nil {
			s.byName = map[string]*berthv1.Spread{}
		}
		spread = &berthv1.Spread{Name: name, NodeLabel: nodeLabel, Strict: strict}
		s.byName[name], s.all = spread, append(s.all, spread)
	}
	spread.Pods = append(spread.Pods, member)
}

// addRulesOf adds the pod's rules that also select the pod itself. Such a rule applies between any two
// pods that have it.
func (s *spreads) addRulesOf(member *berthv1.PodRef, pod *v1.Pod) {
	for _, port := range schedutil.GetHostPorts(pod) {
		name := strings.TrimSpace(fmt.Sprintf("host port %d/%s %s", port.HostPort, port.Protocol, port.HostIP))
		s.join(member, name, "", true)
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if selector, matches := selectsItself(pod, term.LabelSelector); matches && coversNamespace(term, pod.Namespace) {
				s.join(member, fmt.Sprintf("anti-affinity to {%s} by %s", selector, term.TopologyKey), term.TopologyKey, true)
			}
		}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if selector, matches := selectsItself(pod, constraint.LabelSelector); matches && constraint.WhenUnsatisfiable == v1.DoNotSchedule {
			s.join(member, fmt.Sprintf("spread of {%s} by %s", selector, constraint.TopologyKey), constraint.TopologyKey, false)
		}
	}
}

// shared returns the rules that at least two members have.
func (s *spreads) shared() []*berthv1.Spread {
	return slices.DeleteFunc(slices.Clone(s.all), func(spread *berthv1.Spread) bool { return len(spread.GetPods()) < 2 })
}

func selectsItself(pod *v1.Pod, written *metav1.LabelSelector) (labels.Selector, bool) {
	selector, err := metav1.LabelSelectorAsSelector(written)
	return selector, err == nil && selector.Matches(labels.Set(pod.Labels))
}

// coversNamespace says whether the term applies to the namespace. It returns false if that depends on
// the namespace's labels; vetoes then handle the term.
func coversNamespace(term v1.PodAffinityTerm, namespace string) bool {
	if slices.Contains(term.Namespaces, namespace) {
		return true
	}
	if term.NamespaceSelector == nil {
		return len(term.Namespaces) == 0
	}
	return len(term.NamespaceSelector.MatchLabels)+len(term.NamespaceSelector.MatchExpressions) == 0
}
