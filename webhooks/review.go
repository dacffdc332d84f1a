package webhooks

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"github.com/goccy/go-json"
	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfitter/podfitter/internal/podview"
)

// request is the part of an admissionv1.AdmissionRequest that is read, pod and all, in one pass.
type request struct {
	UID       types.UID             `json:"uid"`
	Namespace string                `json:"namespace"`
	Operation admissionv1.Operation `json:"operation"`
	Resource  struct {
		Resource string `json:"resource"`
	} `json:"resource"`
	SubResource string       `json:"subResource"`
	Object      *podview.Pod `json:"object"`
}

func decodeReview(body []byte) (*request, error) {
	var review struct {
		Request *request `json:"request"`
	}
	if err := json.Unmarshal(body, &review); err != nil {
		return nil, fmt.Errorf("reading the review: %w", err)
	}
	if review.Request == nil || review.Request.Object == nil {
		return nil, errors.New("the review has no request.object")
	}
	return review.Request, nil
}

type reply struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Response   response `json:"response"`
}

type response struct {
	UID       types.UID             `json:"uid"`
	Allowed   bool                  `json:"allowed"`
	Status    *status               `json:"status,omitempty"`
	Warnings  []string              `json:"warnings,omitempty"`
	PatchType admissionv1.PatchType `json:"patchType,omitempty"`
	Patch     []byte                `json:"patch,omitempty"`
}

type status struct {
	Code    int                 `json:"code"`
	Reason  metav1.StatusReason `json:"reason"`
	Message string              `json:"message"`
}

// operation sheds the MarshalJSON of jsonpatch.Operation, which encodes every value twice.
type operation struct {
	Operation string `json:"op"`
	Path      string `json:"path"`
	Value     any    `json:"value"`
}

// encodeReview writes into buffer, and returns the part of it that is the reply.
func encodeReview(buffer *bytes.Buffer, uid types.UID, admission *Admission, denial error) ([]byte, error) {
	answer := response{UID: uid, Allowed: denial == nil, Warnings: admission.warnings}
	if denial != nil {
		answer.Status = &status{http.StatusForbidden, metav1.StatusReasonForbidden, denial.Error()}
	} else if operations := admission.Operations(); len(operations) > 0 {
		if err := encode(buffer, plain(operations)); err != nil {
			return nil, err
		}
		answer.PatchType, answer.Patch = admissionv1.PatchTypeJSONPatch, buffer.Bytes()
	}
	start := buffer.Len()
	err := encode(buffer, &reply{"admission.k8s.io/v1", "AdmissionReview", answer})
	return buffer.Bytes()[start:], err
}

func encode[T []operation | *reply](buffer *bytes.Buffer, value T) error {
	return json.NewEncoder(buffer).EncodeWithOption(value, json.DisableHTMLEscape())
}

func plain(operations []jsonpatch.Operation) []operation {
	converted := make([]operation, len(operations))
	for i, o := range operations {
		converted[i] = operation(o)
	}
	return converted
}
