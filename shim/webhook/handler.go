// Package webhook serves the engine's Admit call as a mutating admission webhook.
package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/kube"
	"berth.dev/berth/shim/workloads"
)

// The API server takes objects of up to 3 MiB, and a review may hold two.
const maxReviewBytes = 7 << 20

var podResource = metav1.GroupVersionResource{Version: "v1", Resource: "pods"}

// Handler answers admission reviews.
type Handler struct {
	Admitter *workloads.Admitter
	Recorder events.EventRecorder
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReviewBytes)).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "the body is not an AdmissionReview with a request", http.StatusBadRequest)
		return
	}
	response, err := h.admit(r.Context(), review.Request)
	if err != nil {
		// Return an error, not a denial, so that the webhook's failurePolicy decides.
		klog.FromContext(r.Context()).Error(err, "Could not review a pod", "namespace", review.Request.Namespace)
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	response.UID = review.Request.UID
	w.Header().Set("Content-Type", "application/json")
	// A failed write means that the API server has hung up.
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
}

func (h Handler) admit(ctx context.Context, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	if request.Resource != podResource || request.SubResource != "" || request.Operation != admissionv1.Create {
		return &admissionv1.AdmissionResponse{Allowed: true}, nil
	}
	pod := &v1.Pod{}
	if err := json.Unmarshal(request.Object.Raw, pod); err != nil {
		return nil, fmt.Errorf("decoding the pod: %w", err)
	}
	pod.Namespace = request.Namespace
	verdict, err := h.Admitter.Admit(ctx, pod)
	if err != nil {
		return nil, err
	}
	if denial := verdict.GetDenial(); denial != "" {
		return &admissionv1.AdmissionResponse{Result: &metav1.Status{
			Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: denial,
		}}, nil
	}
	response := &admissionv1.AdmissionResponse{Allowed: true}
	if warning := verdict.GetWarning(); warning != "" {
		klog.FromContext(ctx).Info("A pod joins no gang", "namespace", pod.Namespace, "reason", warning)
		response.Warnings = []string{"the pod joins no gang: " + warning}
		// The warning goes to an operator, whose log few people read. The pod cannot have an event yet.
		if owner := metav1.GetControllerOf(pod); owner != nil && !ptr.Deref(request.DryRun, false) {
			regarding := &v1.ObjectReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name, UID: owner.UID}
			kube.Warn(h.Recorder, regarding, "InvalidWorkload", "its pods join no gang: "+warning)
		}
	}
	if response.Patch, err = patchFor(pod, verdict); response.Patch != nil {
		response.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
	}
	return response, err
}
