package work

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfitter/podfitter/internal/manifest"
)

func TestOnlyWhatIsOursAloneAndUnwantedIsDeleted(t *testing.T) {
	for bits := range 1 << 12 {
		bit := func(n int) bool { return bits>>n&1 == 1 }
		owner := func(n int) []metav1.OwnerReference { return make([]metav1.OwnerReference, bits>>n&1) }
		c := circumstances{
			owners:  manifest.Owners{Ours: bit(0), Works: owner(1), Others: owner(2)},
			applied: bit(3), terminating: bit(4), stillListed: bit(5), listed: bit(6) || bit(7), taken: bit(7),
			hasTenant: bit(8), comparing: bit(9), deleting: bit(10), indispensable: bit(11),
		}
		unwanted := !c.stillListed && !c.listed && !c.hasTenant && !c.indispensable
		oursAlone := c.owners.Ours && len(c.owners.Rest()) == 0 && c.applied
		fate := c.fate()
		assert.Equal(t, unwanted && oursAlone && !c.terminating && (c.deleting || !c.comparing), fate == deleted, "%+v", c)
		if !c.owners.Ours {
			assert.Contains(t, []any{forgotten, kept}, fate, "written to, but not ours: %+v", c)
		} else if !c.stillListed {
			assert.NotEqual(t, forgotten, fate, "leaked: %+v", c)
		}
		if c.deleting {
			assert.NotContains(t, []any{kept, inUse}, fate, "a deletion would never end: %+v", c)
		}
	}
}
