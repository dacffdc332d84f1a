package work

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/manifest"
)

func randomItems(random *rand.Rand) []*item {
	items := make([]*item, random.IntN(30))
	for i := range items {
		it := &item{ordinal: i, reason: placement.Applied, availability: manifest.Untracked}
		it.Name = fmt.Sprint(random.IntN(20))
		differences := []placement.Difference{{Path: "/a", ValueInHub: strings.Repeat("x", random.IntN(1000))}, {Path: "/b"}}
		switch random.IntN(8) {
		case 0:
			it.reason, it.message = placement.ManifestApplyFailed, strings.Repeat("x", 40_000)
		case 1:
			it.reason, it.drifts = placement.FoundDrifts, differences
		case 2:
			it.reason, it.diffs = placement.FailedToTakeOver, differences
		case 3:
			it.mirrored = []byte(`{"status":{}}`)
		}
		items[i] = it
	}
	return items
}

func TestStatusIsValidFitsAndDoesNotChangeWithTime(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		items, room := randomItems(random), 3000+random.IntN(20_000)
		at := func(second int64, previous placement.WorkStatus) placement.WorkStatus {
			status := newStatus(&placement.Work{}, items, nil)
			finish(&status, previous, room, 0, metav1.NewTime(time.Unix(second, 0)))
			return status
		}
		first := at(1, placement.WorkStatus{})
		require.LessOrEqual(t, len(encode(first)), room)
		require.Empty(t, metavalidation.ValidateConditions(first.Conditions, nil))
		for _, m := range first.ManifestConditions {
			require.Empty(t, metavalidation.ValidateConditions(m.Conditions, nil))
		}
		if len(first.ManifestConditions) < len(items) {
			require.True(t, meta.IsStatusConditionTrue(first.Conditions, placement.ConditionStatusTrimmed))
		}
		require.Equal(t, first, at(2, first))
	}
}

func TestEmptyWorkIsAvailable(t *testing.T) {
	status := newStatus(&placement.Work{}, nil, nil)
	assert.Equal(t, placement.AllManifestsAvailable, meta.FindStatusCondition(status.Conditions, placement.ConditionAvailable).Reason)
	assert.JSONEq(t, `{"conditions":[]}`, string(encode(deletingStatus(&placement.Work{}, nil))))
}
