package work

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnOperatorOutlivesTheResourcesWithItsFinalizer(t *testing.T) {
	for name, remove := range map[string]func(*scene){
		"dropped": func(s *scene) { s.put("w", byDefault) },
		"deleted": func(s *scene) { s.deleteWork("w") },
	} {
		t.Run(name, func(t *testing.T) {
			s := shared(t)
			// A Lease is in the last wave, as custom kinds are.
			resource := `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: db, namespace: NS, finalizers: [example.com/operator]}}`
			operator, settings := deployment("operator", ""), configMap("settings", "")
			s.put("w", byDefault, settings, operator, resource)
			s.awaitApplied("w")

			remove(s)
			s.awaitBlocker("w", "operator: it waits until Lease.coordination.k8s.io "+s.NS+"/db is gone")
			time.Sleep(pastGrace)
			assert.Nil(t, s.live(t, operator).GetDeletionTimestamp())
			assert.Nil(t, s.live(t, settings).GetDeletionTimestamp())

			s.edit(resource, `{metadata: {finalizers: null}}`)
			s.awaitGone(operator)
			s.awaitGone(settings)
		})
	}
}
