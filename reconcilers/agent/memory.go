package agent

import (
	"context"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// memory spares a pass the calls that an earlier one has made. Losing it costs only
// those calls. Each pass hands on just what it used, so nothing piles up.
type memory struct {
	uid types.UID
	// secrets are the only ones that podfitter holds whole. Nil stands for one that does not exist.
	secrets   map[input]*corev1.Secret
	inputs    sets.Set[input]
	inquiries map[string]*inquiry
	reported  reported
}

func (m *memory) successor() *memory {
	return &memory{
		uid: m.uid, reported: m.reported,
		secrets: map[input]*corev1.Secret{}, inputs: sets.New[input](), inquiries: map[string]*inquiry{},
	}
}

func (r *Reconciler) recall(stored *resource) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.memories[keyOf(stored)]; m != nil && m.uid == stored.UID {
		return m
	}
	return &memory{uid: stored.UID}
}

// remember replaces an Agent's memory. Nil forgets it.
func (r *Reconciler) remember(key types.NamespacedName, m *memory) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if old := r.memories[key]; old != nil {
		for in := range old.inputs {
			if m == nil || !m.inputs.Has(in) {
				r.readers.remove(in, key)
			}
		}
	}
	if r.memories[key] = m; m == nil {
		delete(r.memories, key)
	}
}

// input is a Secret or ConfigMap that a pass depends on.
type input struct {
	namespace string
	confighash.Object
}

func secretInput(namespace, name string) input {
	return input{namespace, confighash.Object{Kind: confighash.Secret, Name: name}}
}

// readers says which Agents to wake when an input changes.
type readers struct {
	mu     sync.Mutex
	agents map[input]sets.Set[types.NamespacedName]
	// fetched is the last copy that any reader got of a Secret, kept while it has a reader.
	fetched map[input]*corev1.Secret
}

func (r *readers) add(in input, agent types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.agents == nil {
		r.agents, r.fetched = map[input]sets.Set[types.NamespacedName]{}, map[input]*corev1.Secret{}
	}
	if r.agents[in] == nil {
		r.agents[in] = sets.New[types.NamespacedName]()
	}
	r.agents[in].Insert(agent)
}

func (r *readers) remove(in input, agent types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.agents[in].Delete(agent).Len() == 0 {
		delete(r.agents, in)
		delete(r.fetched, in)
	}
}

func (r *readers) share(in input, secret *corev1.Secret) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fetched[in] = secret
}

func (r *readers) shared(in input) (secret *corev1.Secret, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	secret, found = r.fetched[in]
	return secret, found
}

func (r *readers) of(in input) []types.NamespacedName {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.agents[in].UnsortedList()
}

// dependOn must come before the read, or a change between the two would wake nobody.
func (p *pass) dependOn(in input) {
	p.memory.inputs.Insert(in)
	p.readers.add(in, keyOf(p.agent))
}

// knownSecret returns the remembered copy, provided that the watch has seen the same content.
func (p *pass) knownSecret(in input) (secret *corev1.Secret, known bool) {
	p.dependOn(in)
	if secret, known = p.memory.secrets[in]; known {
		return secret, true
	}
	if secret, known = p.earlier.secrets[in]; !known || !p.Stamper.HoldsSecret(in.namespace, in.Name, secret) {
		return nil, false
	}
	p.memory.secrets[in] = secret
	return secret, true
}

// secret returns nil if there is none. The result must not be changed.
func (p *pass) secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	in := secretInput(namespace, name)
	if secret, known := p.knownSecret(in); known {
		return secret, nil
	}
	// Many Agents name one Kibana and one server. What may be this Agent's to write, it reads for itself.
	mayBeOwn := namespace == p.agent.Namespace && strings.HasPrefix(name, p.agent.WorkloadName()+"-")
	if secret, found := p.readers.shared(in); found && !mayBeOwn && p.Stamper.HoldsSecret(namespace, name, secret) {
		p.memory.secrets[in] = secret
		return secret, nil
	}
	secret := &corev1.Secret{}
	if err := p.client.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, secret); apierrors.IsNotFound(err) {
		secret = nil
	} else if err != nil {
		return nil, fmt.Errorf("reading Secret %s/%s: %w", namespace, name, err)
	}
	p.memory.secrets[in] = secret
	p.readers.share(in, secret)
	return secret, nil
}

// ownedData returns the data of a Secret of this or another Agent, or nil if it has none that it owns.
func (p *pass) ownedData(ctx context.Context, owner elasticagent.Agent, role elasticagent.SecretRole) (map[string][]byte, error) {
	secret, err := p.secret(ctx, owner.Namespace, owner.SecretName(role))
	if secret == nil || !owner.Owns(secret) {
		return nil, err
	}
	return secret.Data, nil
}

// userData returns the data of a Secret that a field names, or holds for the given reason until it exists.
func (p *pass) userData(ctx context.Context, reason, field, name string) (map[string][]byte, error) {
	secret, err := p.secret(ctx, p.agent.Namespace, name)
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, holdf(reason, "%s: Secret %s does not exist", field, name)
	}
	return secret.Data, nil
}
