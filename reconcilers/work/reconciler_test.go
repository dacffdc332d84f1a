package work

import (
	"testing"

	"github.com/stretchr/testify/assert"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

func TestOurLastWriteStandsInForALaggingWatchButHidesNoEdit(t *testing.T) {
	reading := func(generation int64, version string) *hubWork {
		return newHubWork(&placement.Work{Name: "w", UID: "w", Generation: generation, ResourceVersion: version}, nil)
	}
	var a applier
	lagging, written, restored := reading(5, "900"), reading(5, "901"), reading(3, "400")
	a.newPass(lagging).written = written
	assert.Same(t, written, a.newPass(lagging).work)
	assert.Same(t, restored, a.newPass(restored).work)
}
