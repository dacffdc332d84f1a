//go:build soak

package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/test/fixture"
)

const (
	memberName = "soak"
	pruneGrace = 3 * time.Second
)

var noWantedPruned = required("No wanted object is pruned")

type works struct{}

func (works) setUp(r *run, _ string) error {
	return errors.Join(r.CreateNamespace(r.ctx, placement.MemberNamespace(memberName)), r.record(&placement.Work{}, &placement.AppliedWork{}))
}

// pair is two Works, and the Secrets that they place.
type pair struct {
	*episode
	works   [2]*placement.Work
	secrets map[string]*placedSecret
}

type placedSecret struct {
	value    string
	listedBy [2]bool
	// uid stays the same unless the Secret is deleted and made again.
	uid types.UID
}

func (works) churn(e *episode) error {
	p := &pair{episode: e, secrets: map[string]*placedSecret{}}
	names := []string{e.name + "-kept", e.name + "-dropped", e.name + "-moved", e.name + "-returned"}
	for _, name := range names {
		p.secrets[name] = &placedSecret{value: plant(), listedBy: [2]bool{true}}
	}
	for i := range p.works {
		p.works[i] = &placement.Work{ObjectMeta: fixture.Meta(placement.MemberNamespace(memberName), fmt.Sprint(e.name, "-", i))}
		p.works[i].Spec.ApplyStrategy.Type = fixture.Pick(e.Random, placement.ClientSideApply, placement.ServerSideApply)
	}
	return inTurn(
		func() error { return e.create(p.works[0], p.works[1]) },
		p.step("Works filled", func() error { return p.publish(0) }),
		func() error {
			return e.inAnyOrder(
				p.step("manifests changed", func() error {
					p.secrets[names[0]].value = plant()
					return p.publish(0)
				}),
				p.step("manifests dropped", func() error {
					delete(p.secrets, names[1])
					return inTurn(func() error { return p.publish(0) }, func() error { return e.awaitGone(fixture.Secret(e.namespace, names[1], "")) })
				}),
				p.step("objects moved between Works", func() error { return p.move(names[2], 0, 1) }),
				p.step("objects moved there and back", func() error { return errors.Join(p.move(names[3], 0, 1), p.move(names[3], 1, 0)) }),
				p.step("faulty Secret manifests", p.publishFaulty),
			)
		},
		func() error { return p.compareWithOther(names[0]) },
	)
}

func secretManifest(namespace, name, fields string) json.RawMessage {
	return fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Secret","metadata":{"namespace":%q,"name":%q},%s}`, namespace, name, fields)
}

func holding(value string) string { return fmt.Sprintf(`"stringData":{"key":%q}`, value) }

func (p *pair) publish(work int, manifests ...json.RawMessage) error {
	for _, name := range slices.Sorted(maps.Keys(p.secrets)) {
		if secret := p.secrets[name]; secret.listedBy[work] {
			manifests = append(manifests, secretManifest(p.namespace, name, holding(secret.value)))
		}
	}
	list, err := json.Marshal(manifests)
	if err != nil {
		return err
	}
	return p.patch(p.works[work], `{"spec":{"workload":{"manifests":%s}}}`, list)
}

// move lists the Secret twice for a moment, or not at all.
func (p *pair) move(name string, from, to int) error {
	secret := p.secrets[name]
	secret.listedBy[from], secret.listedBy[to] = false, true
	if p.OneIn(2) {
		return errors.Join(p.publish(to), p.publish(from))
	}
	began := time.Now()
	err := p.publish(from)
	time.Sleep(pruneGrace / 4)
	err = errors.Join(err, p.publish(to))
	if time.Since(began) >= pruneGrace {
		p.ledger.did("moves that outlasted the grace")
		secret.uid = ""
		// A deletion that is under way must not count against the next step.
		time.Sleep(pruneGrace)
	}
	return err
}

// publishFaulty has podfitter explain errors that are about secret values.
func (p *pair) publishFaulty() error {
	faulty := []json.RawMessage{
		secretManifest(p.namespace, p.name+"-not-base64", fmt.Sprintf(`"data":{"key":"!%s"}`, plant())),
		secretManifest(p.namespace, p.name+"-not-json", fmt.Sprintf(`"type":"kubernetes.io/dockerconfigjson","stringData":{".dockerconfigjson":%q}`, plant())),
		secretManifest(p.namespace, p.name+"-mistyped", fmt.Sprintf(`"stringData":{"key":[%q]}`, plant())),
	}
	return inTurn(
		func() error { return p.publish(0, faulty...) },
		func() error { return p.awaitCondition(p.works[0], placement.ConditionApplied) },
		func() error { return p.publish(0) },
	)
}

// compareWithOther has podfitter describe a difference between two secret values.
func (p *pair) compareWithOther(name string) error {
	name += "-other"
	work := &placement.Work{ObjectMeta: fixture.Meta(p.works[0].Namespace, name)}
	work.Spec.ApplyStrategy.Type = placement.ReportDiff
	work.Spec.Workload.Manifests = make([]placement.Manifest, 1)
	work.Spec.Workload.Manifests[0].Raw = secretManifest(p.namespace, name, holding(plant()))
	return inTurn(
		func() error { return p.create(fixture.Secret(p.namespace, name, plant()), work) },
		func() error { return p.awaitCondition(work, placement.ConditionDiffReported) },
	)
}

func (p *pair) awaitCondition(work *placement.Work, kind string) error {
	return p.eventually(func() error {
		var live placement.Work
		if err := p.Client.Get(p.ctx, types.NamespacedName{Namespace: work.Namespace, Name: work.Name}, &live); err != nil {
			return err
		}
		if condition := meta.FindStatusCondition(live.Status.Conditions, kind); condition == nil || condition.ObservedGeneration != live.Generation {
			return fmt.Errorf("there is no %s for the latest generation of Work %s", kind, work.Name)
		}
		return nil
	})
}

// step makes a change, leaves time for a wrong prune, and checks that each wanted Secret is the one that it was.
func (p *pair) step(action string, change func() error) func() error {
	return func() error {
		p.ledger.did(action)
		if err := change(); err != nil {
			return err
		}
		time.Sleep(pruneGrace + time.Second)
		for name, wanted := range p.secrets {
			var live corev1.Secret
			owner := p.works[slices.Index(wanted.listedBy[:], true)].Name
			err := p.eventually(func() error {
				live = corev1.Secret{}
				if err := p.get(name, &live); err != nil {
					return err
				}
				if string(live.Data["key"]) != wanted.value || len(live.OwnerReferences) != 1 || live.OwnerReferences[0].Name != owner {
					return fmt.Errorf("after %q, Secret %s is not as Work %s wants it; its owners are %v", action, name, owner, live.OwnerReferences)
				}
				return nil
			})
			if wanted.uid != "" {
				p.ledger.expect(noWantedPruned, live.UID == wanted.uid, "Secret %s was deleted, after %q", name, action)
			}
			if wanted.uid = live.UID; err != nil {
				return err
			}
		}
		return nil
	}
}
