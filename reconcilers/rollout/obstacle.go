package rollout

import (
	"fmt"
	"slices"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
)

// obstacle says why the unit's next pod would be worse than a stale one, if it would.
func (s assessor) obstacle(a *assessment) rollout.Verdict {
	layout, refusal := s.catalog.Next(a.Unit)
	switch {
	case refusal != nil:
		return rollout.Verdict{Reason: rollout.PodsRefused, Message: "new pods are refused: " + refusal.Error()}
	case len(a.stale) == 0:
		return rollout.Verdict{}
	case slices.ContainsFunc(a.selecting, func(plan *sidecar.Plan) bool { return !plan.Retiring() }) && !s.guard.Closed(a.Namespace):
		return rollout.Verdict{Reason: rollout.RolloutPending, Message: "waiting for the webhook to be registered for the namespace", Pending: true}
	case s.stamper == nil || !a.OptIn.Active() && !a.serving():
		return rollout.Verdict{}
	}
	ref, missing := s.stamper.Missing(a.Namespace, nextRefs(a, layout))
	if !missing {
		return rollout.Verdict{}
	}
	what := ref.String()
	if ref.Key != "" {
		what = fmt.Sprintf("key %s of %s", ref.Key, ref.Object)
	}
	return rollout.Verdict{Reason: rollout.ConfigMissing, Message: "new pods could not start without " + what + "; restore it"}
}

// nextRefs lists the config that the unit's next pod would consume, proxies and all.
func nextRefs(a *assessment, layout *sidecar.Layout) []confighash.Ref {
	if a.Template == nil || len(a.Template.Spec.Containers) == 0 {
		return a.stale[0].Config
	}
	next := podview.Spec{Volumes: slices.Clone(a.Template.Spec.Volumes)}
	for _, container := range a.Template.Spec.All() {
		next.Containers = append(next.Containers, *container)
	}
	for _, proxy := range layout.Sidecars {
		next.Containers = append(next.Containers, proxy.Container.View)
		for _, volume := range proxy.Volumes {
			next.Volumes = append(next.Volumes, volume.View)
		}
	}
	for _, container := range next.All() {
		container.Env = slices.DeleteFunc(slices.Clone(container.Env), func(variable podview.Variable) bool {
			return slices.ContainsFunc(layout.Variables, func(shared sidecar.Variable) bool { return shared.Name == variable.Name })
		})
	}
	return confighash.RefsOf(&next)
}
