package confighash

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/podfitter/podfitter/internal/watched"
)

// KeySecretName is the Secret, in podfitter's namespace, that holds the key for stamps.
const KeySecretName = "podfitter-hash-key"

const (
	keyField  = "key"
	keyLength = 32
)

// KeepKey loads the installation's key and follows it. Replicas race to create a missing
// Secret; one that still holds the key puts it back, so that stamps stay comparable.
func (s *Stamper) KeepKey(cluster *watched.Cluster, namespace string) {
	name := client.ObjectKey{Namespace: namespace, Name: KeySecretName}
	stored := watched.NewTable[corev1.Secret, watched.NoIndex](nil)
	wake := make(chan struct{}, 1)
	stored.OnChange(func(_, _ *corev1.Secret) {
		select {
		case wake <- struct{}{}:
		default:
		}
	})
	watched.Follow(cluster, stored, watched.Source[corev1.Secret]{
		List: &corev1.SecretList{}, Only: name, Need: watched.Always,
		Row: func(object client.Object) *corev1.Secret { return object.(*corev1.Secret) },
	})

	cluster.Go(func(ctx context.Context, ready func()) {
		for {
			var retry <-chan time.Time
			if secret := stored.Get(namespace, KeySecretName); secret != nil {
				if err := s.adoptKey(secret); err != nil {
					log.FromContext(ctx).Error(err, "Cannot use the stored key for config hashes")
				}
				ready() // A bad key must not keep proxies from being injected.
			} else {
				if err := client.IgnoreAlreadyExists(cluster.Client.Create(ctx, s.keySecret(name))); err != nil && ctx.Err() == nil {
					log.FromContext(ctx).Info("Cannot store the key for config hashes yet", "reason", err.Error())
				}
				retry = time.After(time.Second)
			}
			select {
			case <-wake:
			case <-retry:
			case <-ctx.Done():
				return
			}
		}
	})
}

// LoadKey reads the installation's key once.
func (s *Stamper) LoadKey(ctx context.Context, live client.Reader, namespace string) error {
	var secret corev1.Secret
	if err := live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: KeySecretName}, &secret); err != nil {
		return err
	}
	return s.adoptKey(&secret)
}

func (s *Stamper) adoptKey(secret *corev1.Secret) error {
	material := secret.Data[keyField]
	if len(material) < keyLength {
		return fmt.Errorf("field %q of Secret %s/%s is shorter than %d bytes: delete the Secret to have it made anew",
			keyField, secret.Namespace, secret.Name, keyLength)
	}
	if current := s.key.Load(); current == nil || !bytes.Equal(current.secret, material) {
		s.SetKey(material)
	}
	return nil
}

func (s *Stamper) keySecret(name client.ObjectKey) *corev1.Secret {
	material := make([]byte, keyLength)
	_, _ = rand.Read(material) // never fails
	if current := s.key.Load(); current != nil {
		material = bytes.Clone(current.secret)
	}
	return &corev1.Secret{
		Namespace: name.Namespace, Name: name.Name,
		Immutable: new(true),
		Data:      map[string][]byte{keyField: material},
	}
}
