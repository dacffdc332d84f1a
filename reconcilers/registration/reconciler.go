// Package registration keeps podfitter's webhook configurations: their caBundle,
// and the namespaces where pods are refused while podfitter is down.
package registration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/podfitter/podfitter/certs/serving"
	"github.com/podfitter/podfitter/internal/install"
)

// Reconciler runs on every replica. Each write names the version that it was
// computed from, and checks live whatever it takes away, so replicas agree.
type Reconciler struct {
	options Options
	client  client.Client
	live    client.Reader
	keeper  *serving.Keeper
	writes  flowcontrol.RateLimiter

	leading      atomic.Bool
	uninstalling atomic.Bool
	status

	// These belong to Reconcile, which never runs concurrently.
	unneededSince map[string]time.Time
	missing       map[string]bool
	claimedURL    bool
}

// Reconcile brings both configurations up to date.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	mutating, validating := &admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}
	key := client.ObjectKey{Name: install.Name}
	if err := r.client.Get(ctx, key, mutating); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if len(r.options.Kinds) > 0 {
		if err := r.client.Get(ctx, key, validating); client.IgnoreNotFound(err) != nil {
			return reconcile.Result{}, err
		}
	}
	if r.noticeUninstall(mutating); r.uninstalling.Load() {
		return reconcile.Result{}, nil
	}

	named, enforced := closedNamespaces(mutating.Webhooks)
	r.observeClosed(enforced)
	published := targets(mutating.Webhooks, validating.Webhooks)
	r.keeper.Published(commonRoots(published))

	caBundle, err := r.caBundle(ctx, published)
	if err != nil || len(caBundle) == 0 {
		// Without a certificate, closing a namespace would only block it.
		return reconcile.Result{}, err
	}
	closed := r.namespacesToClose(ctx, named)
	wanted := plan{scope: r.options.Scope, kinds: r.options.Kinds, caBundle: caBundle, closed: closed, url: r.url(mutating)}

	if err := r.apply(ctx, wanted, mutating, validating); err != nil {
		return reconcile.Result{}, err
	}
	if len(r.unneededSince) > 0 {
		return reconcile.Result{RequeueAfter: reopenDelay}, nil
	}
	return reconcile.Result{}, nil
}

func (r *Reconciler) caBundle(ctx context.Context, published []admissionv1.WebhookClientConfig) ([]byte, error) {
	known := r.keeper.Roots().PEM()
	differs := func(target admissionv1.WebhookClientConfig) bool { return !bytes.Equal(target.CABundle, known) }
	if len(known) == 0 || !slices.ContainsFunc(published, differs) {
		return known, nil
	}
	roots, err := r.keeper.LiveRoots(ctx)
	return roots.PEM(), err
}

// url is the address to register. Managers outside the cluster may each have
// their own: one that starts takes over, and from then on the leader decides.
func (r *Reconciler) url(current *admissionv1.MutatingWebhookConfiguration) string {
	if r.options.URL == "" || r.leading.Load() || !r.claimedURL {
		return r.options.URL
	}
	if open, _ := findEntry(current.Webhooks, openEntryName); open.ClientConfig.URL != nil {
		if url, ours := strings.CutSuffix(*open.ClientConfig.URL, install.PodWebhookPath); ours {
			return url
		}
	}
	return r.options.URL
}

func (r *Reconciler) apply(ctx context.Context, wanted plan, mutating *admissionv1.MutatingWebhookConfiguration, validating *admissionv1.ValidatingWebhookConfiguration) error {
	newMutating := mutating.DeepCopy()
	newMutating.Webhooks = wanted.mutating(newMutating.Webhooks)
	mutatingOutcome, err := r.write(ctx, "MutatingWebhookConfiguration", mutating, newMutating)

	validatingOutcome := upToDate
	if len(r.options.Kinds) > 0 {
		newValidating := validating.DeepCopy()
		newValidating.Webhooks = wanted.validating(newValidating.Webhooks)
		var validatingErr error
		validatingOutcome, validatingErr = r.write(ctx, "ValidatingWebhookConfiguration", validating, newValidating)
		err = errors.Join(err, validatingErr)
	}

	if mutatingOutcome == upToDate || mutatingOutcome == written {
		r.claimedURL = true
	}
	// Pods must get their sidecars even if someone has deleted the validators.
	if mutatingOutcome == upToDate && (validatingOutcome == upToDate || validatingOutcome == absent) {
		r.registered.Store(true)
	}
	return err
}

type outcome int

const (
	failed outcome = iota
	upToDate
	written
	absent
)

func (r *Reconciler) write(ctx context.Context, kind string, current, wanted client.Object) (outcome, error) {
	exists := current.GetResourceVersion() != ""
	if !exists && r.options.URL == "" {
		// Recreating what Helm has just deleted would block pods with no server behind it.
		if !r.missing[kind] {
			logf.FromContext(ctx).Error(nil, "The webhook configuration is missing; apply the chart or install.yaml, or pass --webhook-url", "kind", kind)
		}
		r.missing[kind] = true
		return absent, nil
	}
	delete(r.missing, kind)
	if equality.Semantic.DeepEqual(current, wanted) {
		return upToDate, nil
	}

	err := r.writes.Wait(ctx)
	if err != nil {
		return failed, err
	}
	if exists {
		// The patch holds only what differs, so podfitter comes to own none of Helm's fields.
		err = r.client.Patch(ctx, wanted, client.StrategicMergeFrom(current, client.MergeFromWithOptimisticLock{}))
	} else {
		wanted.SetName(install.Name)
		wanted.SetLabels(install.Labels())
		err = r.client.Create(ctx, wanted)
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		// The change that got in first is on its way through the watch.
		return failed, nil
	}
	if err != nil {
		return failed, fmt.Errorf("writing %s %s: %w", kind, install.Name, err)
	}
	writesTotal.WithLabelValues(kind).Inc()
	logf.FromContext(ctx).V(1).Info("Updated the webhook configuration", "kind", kind)
	return written, nil
}

func (r *Reconciler) noticeUninstall(configuration client.Object) {
	if _, marked := configuration.GetAnnotations()[install.UninstallingAnnotation]; marked && !r.uninstalling.Swap(true) {
		r.options.OnUninstall()
	}
}
