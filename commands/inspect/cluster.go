// Package inspect tells people what podfitter is doing in a cluster. It reads with
// their own credentials, and judges by the manager's code.
package inspect

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/reconcilers/registration"
	"github.com/podfitter/podfitter/reconcilers/rollout"
)

// Settings are those of the manager that its judgement depends on.
type Settings struct {
	Features    install.Features
	Scope       install.Scope
	Kinds       workload.Kinds
	Rollouts    rollout.Policy
	ProxyImage  string
	LeaderElect bool
	// NewCatalog returns an empty catalog that compiles with this default image.
	NewCatalog func(proxyImage string) *sidecar.Catalog

	// MemberName and RemoteHub locate the Works.
	MemberName string
	RemoteHub  bool
}

// Cluster is the way to one cluster.
type Cluster struct {
	Client client.WithWatch
	// Hub holds the Works, if the user has named it.
	Hub client.Reader
	// Namespace limits what is read. Empty means all.
	Namespace string
	// SystemNamespace is used unless the webhook configuration names another.
	SystemNamespace string
	// ParseSettings reads the arguments of `podfitter manager`.
	ParseSettings func(args []string) (Settings, error)
}

// snapshot is the cluster as the manager would hold it.
type snapshot struct {
	*Cluster
	*installation
	rollouts rollout.Options
	// stamper is there even when rollouts cannot use it.
	stamper *confighash.Stamper
	// notes say what could not be read, and so is not judged.
	notes []string
}

func (c *Cluster) read(ctx context.Context) (*snapshot, error) {
	s := &snapshot{Cluster: c, stamper: confighash.NewStamper(confighash.NewContents())}
	if err := s.readInstallation(ctx); err != nil {
		return nil, err
	}
	s.rollouts = rollout.Options{Policy: s.Rollouts, Scope: s.Scope, Guard: s, Index: workload.NewIndex(s.Kinds, c.Client), Catalog: sidecar.NewCatalog()}
	// A key of its own lets the stamper say what is followed, and compare nothing.
	s.stamper.SetKey([]byte(rand.Text()))
	if !s.Features.Rolls() {
		return s, nil
	}
	if err := s.fill(ctx, func(cluster *watched.Cluster) { s.rollouts.Index.Follow(cluster, s.Scope, s.Features) }); err != nil {
		return nil, fmt.Errorf("reading pods and workloads: %w", err)
	}
	if !s.settingsKnown {
		s.ProxyImage = s.newestProxyImage()
	}
	if s.rollouts.Catalog = s.NewCatalog(s.ProxyImage); s.Features.AuthProxy {
		if err := s.fill(ctx, s.rollouts.Catalog.Follow); err != nil {
			return nil, fmt.Errorf("reading proxy resources: %w", err)
		}
	}
	if s.Features.Stamps() {
		return s, s.readConfig(ctx)
	}
	return s, nil
}

func (s *snapshot) fill(ctx context.Context, follow func(*watched.Cluster)) error {
	if s.Namespace != "" {
		return watched.Snapshot(ctx, s.Client, []string{s.Namespace}, follow)
	}
	return watched.Snapshot(ctx, s.Client, s.Scope.Namespaces, follow)
}

// newestProxyImage is the manager's default as of the last pod that got it.
func (s *snapshot) newestProxyImage() string {
	image, newest := s.ProxyImage, time.Time{}
	for _, unit := range s.units() {
		for _, pod := range unit.Members {
			for key, value := range pod.Annotations() {
				_, used, _ := strings.Cut(value, ",")
				if strings.HasPrefix(key, cloudsqlv1.GroupVersion.Group+"/") && used != "" && pod.Created.After(newest) {
					image, newest = used, pod.Created
				}
			}
		}
	}
	return image
}

func (s *snapshot) units() (units []*workload.Unit) {
	for _, key := range s.rollouts.Index.Units() {
		if unit := s.rollouts.Index.Unit(key); unit != nil {
			units = append(units, unit)
		}
	}
	return units
}

func (s *snapshot) readConfig(ctx context.Context) error {
	err := s.fill(ctx, func(cluster *watched.Cluster) { s.stamper.Follow(cluster, s.Scope.Serves) })
	if err == nil {
		s.rollouts.Stamper = s.stamper
		err = s.stamper.LoadKey(ctx, s.Client, s.Scope.SystemNamespace)
	}
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		s.notes = append(s.notes, "Changes to config are not detected: "+err.Error())
		return nil
	}
	s.configKnown = err == nil
	return err
}

// get reports whether the object could be read. Only absence and a lack of rights are no error.
func (s *snapshot) get(ctx context.Context, namespace, name string, object client.Object) (state presence, err error) {
	switch err := s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); {
	case apierrors.IsNotFound(err):
		return absent, nil
	case apierrors.IsForbidden(err):
		return hidden, nil
	default:
		return present, err
	}
}

type presence uint8

const (
	present presence = iota
	absent
	hidden
)

func (s *snapshot) readRegistration(ctx context.Context) error {
	var err, validatingErr error
	var validating admissionv1.ValidatingWebhookConfiguration
	s.webhooks, err = s.get(ctx, "", install.Name, &s.mutating)
	if err == nil {
		s.validators, validatingErr = s.get(ctx, "", install.Name, &validating)
	}
	s.registered = registration.Inspect(s.mutating.Webhooks, validating.Webhooks)
	return errors.Join(err, validatingErr)
}

// Closed implements sidecar.Guard.
func (s *snapshot) Closed(namespace string) bool {
	return s.webhooks == hidden || s.registered.Closed.Has(namespace)
}

// OnChange implements sidecar.Guard. A snapshot does not change.
func (*snapshot) OnChange(func()) {}
