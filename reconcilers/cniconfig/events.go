package cniconfig

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/ec2api"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/report"
)

// These reasons are those of EKS's controller, which alerts may match.
const (
	reasonCoolDown    = "BranchENICoolDownPeriodUpdated"
	reasonManaged     = "ControllerVersionNotice"
	reasonUnsupported = "Unsupported"
	reasonAllocated   = "ResourceAllocated"
	reasonWaiting     = "ResourceAllocationFailed"
)

const eventAction = "ManageAddresses"

// notice is the content of an event.
type notice struct{ reason, note string }

// noticeOf describes a failed call to EC2, and says whether the subnet is full.
func noticeOf(err error) (n notice, exhausted bool) {
	n = notice{"EC2Unreachable", fmt.Sprintf("%.700s. podfitter will try again.", err)}
	if failure, ok := errors.AsType[*ec2api.Error](err); ok {
		n.reason, exhausted = failure.Code, failure.Exhausted()
	}
	return n, exhausted
}

// publish creates an event once for each occasion, whoever tries. The recorder
// would drop events under load, and fold different notes into one.
func (r *reconciler) publish(ctx context.Context, object *corev1.ObjectReference, occasion, eventType string, n notice) error {
	digest := sha256.Sum256(fmt.Append(nil, object.UID, occasion, n))
	return client.IgnoreAlreadyExists(r.Client.Create(ctx, &eventsv1.Event{
		Namespace: cmp.Or(object.Namespace, metav1.NamespaceDefault), Name: fmt.Sprintf("%s.%x", install.Name, digest[:12]),
		EventTime: metav1.NowMicro(), ReportingController: install.Name, ReportingInstance: install.Name,
		Regarding: *object, Type: eventType, Action: eventAction, Reason: n.reason, Note: report.Shorten(n.note, report.MaxNoteBytes),
	}))
}
