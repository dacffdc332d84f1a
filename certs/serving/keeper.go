// Package serving keeps the certificate that podfitter's webhook and metrics servers present.
//
// Whatever the source, replicas serve from one Secret that podfitter writes.
// cert-manager's Secret only feeds it: cert-manager overwrites the old key at
// once, and a replica that starts during a rotation still needs that key.
package serving

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/report"
)

const (
	// PhaseAnnotation shows the phase of the rotation on the Secret.
	PhaseAnnotation = "podfitter.dev/rotation-phase"

	// retirementFactor scales the propagation delay to cover a replica whose watch is reconnecting.
	retirementFactor = 6
	requestTimeout   = 10 * time.Second
)

// Keeper provisions, rotates and serves the certificate. It runs on every replica.
type Keeper struct {
	options  Options
	secrets  corev1client.SecretInterface
	stored   *watchedSecret
	issued   *watchedSecret // nil unless cert-manager is the source
	elected  <-chan struct{}
	recorder report.Events
	log      logr.Logger
	writes   flowcontrol.RateLimiter
	wake     chan struct{}
	onChange []func()

	certificate atomic.Pointer[tls.Certificate]

	mu           sync.Mutex
	replica      replica
	sawPublished bool
	problem      error
	complainAt   time.Time
}

// NewKeeper returns a Keeper that serves nothing until its manager starts.
func NewKeeper(options Options) *Keeper {
	return &Keeper{
		options: options,
		// Bounds a tug of war between replicas that differ and elect no leader.
		writes: flowcontrol.NewTokenBucketRateLimiter(2, 10),
		wake:   make(chan struct{}, 1),
		replica: replica{hosts: options.Hosts, delays: certs.Delays{
			Propagation: options.PropagationDelay,
			Retirement:  retirementFactor * options.PropagationDelay,
		}},
	}
}

// SetupWithManager makes the manager run the Keeper.
func (k *Keeper) SetupWithManager(mgr manager.Manager) error {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	k.secrets = core.Secrets(k.options.Namespace)
	k.stored = watchSecret(core.RESTClient(), k.options.Namespace, install.ServingSecret, k.poke)
	if k.options.Source == CertManager {
		k.issued = watchSecret(core.RESTClient(), k.options.Namespace, install.IssuedSecret, k.poke)
	}
	k.elected = mgr.Elected()
	k.recorder = report.Events{Recorder: mgr.GetEventRecorder(install.Name), Action: "Rotate"}
	k.log = mgr.GetLogger().WithName("certs")
	return mgr.Add(k)
}

// NeedLeaderElection is false, since every replica serves.
func (*Keeper) NeedLeaderElection() bool { return false }

// Start runs until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	if !k.stored.start(ctx) || k.issued != nil && !k.issued.start(ctx) {
		return nil
	}
	elected := k.elected
	for {
		k.report(k.sync(ctx, elected == nil))
		select {
		case <-ctx.Done():
			return nil
		case <-elected:
			elected = nil
		case <-k.wake:
		case <-time.After(k.pause()):
		}
	}
}

func (k *Keeper) poke() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// pause is the time until the clock is next checked, which costs no API call.
func (k *Keeper) pause() time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.problem != nil || k.replica.phase != certs.Steady || !k.replica.stored.Serving.Equal(k.replica.presented) {
		return min(time.Second, k.options.PropagationDelay/4)
	}
	return min(time.Minute, k.options.Validity/24)
}

func (k *Keeper) sync(ctx context.Context, leading bool) error {
	secret, now := k.stored.get(), time.Now()
	state := certs.Decode(secret.Data)

	k.mu.Lock()
	before := k.replica
	k.replica.observeStored(state, now)
	// The copy is safe to read unlocked, as a replica replaces its maps and slices and never edits them.
	after, sawPublished := k.replica, k.sawPublished
	k.mu.Unlock()
	k.announce(&before, &after)

	if !sawPublished {
		// A state made now could leave out roots that other replicas depend on.
		return nil
	}
	next, problem := after.decide(state, leading, k.renew, now)
	if next.Equal(state) || !next.Roots.Trusts(next.Serving, now) {
		return problem
	}
	return errors.Join(problem, k.store(ctx, secret, next, now))
}

func (k *Keeper) renew(state certs.State, now time.Time) (certs.State, error) {
	if k.options.Source == SelfSigned {
		source := certs.SelfSigned{Name: install.Name, Validity: k.options.Validity, AuthorityValidity: k.options.AuthorityValidity}
		return source.Renew(state, k.options.Hosts, now)
	}
	state, err := state.Adopt(k.issued.get().Data, k.options.Hosts, now)
	if err != nil {
		return state, fmt.Errorf("waiting for cert-manager to fill Secret %s (see kubectl describe certificate -n %s %s): %w",
			k.issued.key, k.options.Namespace, install.Name, err)
	}
	return state, nil
}

// store writes over the version of the Secret that was read. The loser of a race hears of the winner's through its watch.
func (k *Keeper) store(ctx context.Context, read *corev1.Secret, state certs.State, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := k.writes.Wait(ctx)
	if err != nil {
		return err
	}

	phase := state.Phase(now)
	secret := read.DeepCopy()
	secret.Data = state.Encode()
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, PhaseAnnotation, string(phase))
	if secret.ResourceVersion == "" {
		secret.Name, secret.Labels, secret.Type = install.ServingSecret, install.Labels(), corev1.SecretTypeTLS
		secret, err = k.secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		secret, err = k.secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", k.stored.key, err)
	}
	k.recorder.Normal(secret, "Certificate"+string(phase), fmt.Sprintf("Serving %s; trusted roots: %d", state.Serving, len(state.Roots)))
	return nil
}

func (k *Keeper) announce(before, after *replica) {
	if !after.presented.Equal(before.presented) {
		k.certificate.Store(after.presented.TLS())
		k.log.Info("Serving certificate", "certificate", after.presented.String(), "hosts", after.presented.Hosts())
	}
	recordMetrics(after)
	if !after.stored.Roots.Equal(before.stored.Roots) {
		for _, notify := range k.onChange {
			notify()
		}
	}
}

// report logs a problem once it has outlasted an ordinary wait for cert-manager, and then once a minute.
func (k *Keeper) report(problem error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := time.Now()
	if k.problem == nil {
		k.complainAt = now.Add(5 * time.Second)
	}
	if k.problem = problem; problem != nil && now.After(k.complainAt) {
		k.complainAt = now.Add(time.Minute)
		k.log.Error(problem, "Cannot renew the serving certificate")
	}
}
