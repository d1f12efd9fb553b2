package standin

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// status is what the kubelet reports at the run's stage.
func (r *podRun) status() corev1.PodStatus {
	started := metav1.NewTime(r.started)
	waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "PodInitializing"}}
	active := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
	initialized := !r.initialized.IsZero()

	phase, appState := corev1.PodRunning, active
	switch {
	case r.stage == initializing:
		phase, appState = corev1.PodPending, waiting
	case r.stage == ended && r.exitCode() == 0:
		phase, appState = corev1.PodSucceeded, exited(0)
	case r.stage == ended:
		phase, appState = corev1.PodFailed, exited(r.exitCode())
	}
	status := corev1.PodStatus{
		Phase:     phase,
		StartTime: &started,
		Conditions: []corev1.PodCondition{
			condition(corev1.PodInitialized, initialized),
			condition(corev1.ContainersReady, r.stage == running),
			condition(corev1.PodReady, r.stage == running),
		},
	}
	for i, container := range r.pod.Spec.InitContainers {
		state := appState
		if initialized && !isSidecar(&container) {
			state = exited(0)
		} else if r.stage == initializing && i == 0 {
			state = active
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, containerStatus(container, state))
	}
	for _, container := range r.pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(container, appState))
	}
	return status
}

func exited(code int32) corev1.ContainerState {
	reason := "Completed"
	if code != 0 {
		reason = "Error"
	}
	return corev1.ContainerState{
		Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, FinishedAt: metav1.Now()},
	}
}

func containerStatus(container corev1.Container, state corev1.ContainerState) corev1.ContainerStatus {
	isRunning := state.Running != nil
	return corev1.ContainerStatus{
		Name: container.Name, Image: container.Image, State: state, Ready: isRunning, Started: &isRunning,
	}
}

func condition(kind corev1.PodConditionType, holds bool) corev1.PodCondition {
	status := corev1.ConditionFalse
	if holds {
		status = corev1.ConditionTrue
	}
	return corev1.PodCondition{Type: kind, Status: status, LastTransitionTime: metav1.Now()}
}

// patchPod merges the annotations and status of `change` into the pod, unless the pod is gone.
func patchPod(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, change corev1.Pod, subresource ...string) error {
	// The UID keeps the patch off a new pod of the same name.
	change.UID = pod.UID
	patch, err := json.Marshal(map[string]any{"metadata": change.ObjectMeta, "status": change.Status})
	if err != nil {
		return err
	}
	_, err = client.CoreV1().Pods(pod.Namespace).
		Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, subresource...)
	return ignoreNotFound(err)
}
