package rollout

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// settled is a Deployment with two ready pods that have been stale for a minute.
func settled() situation {
	a := &assessment{Unit: &workload.Unit{Workload: &workload.Workload{Method: workload.ByTemplate, Replicas: 2}}, target: "B"}
	for _, name := range []string{"first", "second"} {
		pod := &workload.Pod{Ready: true, Created: noon.Add(-time.Hour)}
		pod.Name = name
		a.Members = append(a.Members, workload.Member{Pod: pod})
		a.stale = append(a.stale, stalePod{Pod: pod, wanted: true})
	}
	s := situation{assessment: a, policy: DefaultPolicy(), now: noon}
	s.memory.observe(a, noon.Add(-time.Minute))
	return s
}

func (s *situation) rolled(trigger string, ago time.Duration, tries int) {
	s.Trigger, s.Record = trigger, record{Trigger: trigger, At: noon.Add(-ago), Tries: tries, Streak: 1}.String()
}

func (s *situation) supersede() {
	for i := range s.stale {
		s.stale[i].Superseded, s.Members[i].Superseded = true, true
	}
}

func (s *situation) breakSecond() { s.stale[1].broken, s.stale[1].Ready = true, false }

func (d decision) String() string {
	switch d.action {
	case trigger:
		return "trigger " + d.record.Trigger
	case evict:
		return "evict " + d.pod.Name
	case note:
		return "note"
	}
	if d.verdict.Pending {
		return "pending " + string(d.verdict.Reason)
	}
	return string(d.verdict.Reason)
}

// The target leaves out the config of a proxy that the pods lack, so it can repeat although that config has changed.
func TestARolloutNeverReturnsToStalePods(t *testing.T) {
	s := settled()
	s.rolled("C.1", time.Minute, 1)
	old := &corev1.Pod{Annotations: map[string]string{workload.TriggerAnnotation: "B.1"}}
	s.stale[0].Member = workload.Member{Pod: workload.PodOf(old, false), Superseded: true}
	s.Members[0] = s.stale[0].Member
	assert.Equal(t, "trigger B.2", s.decide().String())
}

func TestDecide(t *testing.T) {
	method := func(m workload.Method) func(*situation) { return func(s *situation) { s.Method = m } }
	strategyNone := func(s *situation) { s.stale[0].wanted, s.stale[1].wanted = false, false }
	removed := func(s *situation) { s.rolled("B.1", time.Minute, 1); s.Trigger = "" }
	broken := (*situation).breakSecond
	paused := func(s *situation) { s.Paused = true }
	pausePeriod := func(s *situation) { s.OptIn = &confighash.OptIn{Pause: 5 * time.Minute} }
	heldFor := func(d time.Duration) func(*situation) {
		return func(s *situation) { s.Record = record{HeldSince: noon.Add(-d)}.String() }
	}
	held := func(s *situation) { s.stale[0].Held, s.stale[1].Held = true, true }
	at := func(now time.Time) func(*situation) { return func(s *situation) { s.now = now } }
	look := func(s *situation) { s.memory.observe(s.assessment, s.now) }
	newPod := func(ready bool) func(*situation) {
		return func(s *situation) {
			s.Members = append(s.Members, workload.Member{Pod: &workload.Pod{Ready: ready, Failing: !ready}})
		}
	}
	type changes = []func(*situation)

	for name, c := range map[string]struct {
		given changes
		want  string
	}{
		"stale pods roll":                          {nil, "trigger B.1"},
		"nothing is stale":                         {changes{func(s *situation) { s.stale = nil }}, ""},
		"a fresh change waits for more":            {changes{func(s *situation) { s.memory.targetSince, s.memory.staleSince = noon, noon }}, "pending RolloutPending"},
		"changes that never stop roll in the end":  {changes{func(s *situation) { s.memory.targetSince = noon }}, "trigger B.1"},
		"a rollout under way is left to finish":    {changes{(*situation).supersede}, "RollingOut"},
		"an unobserved spec may replace them":      {changes{func(s *situation) { s.Unobserved = true }}, "pending RolloutPending"},
		"the target is in the template already":    {changes{func(s *situation) { s.rolled("B.1", time.Minute, 1) }}, "trigger B.2"},
		"attempts are capped":                      {changes{broken, func(s *situation) { s.rolled("B.3", time.Minute, 3) }}, "AttemptsExhausted"},
		"a later incident gets new attempts":       {changes{func(s *situation) { s.rolled("B.3", 24*time.Hour, 3) }}, "trigger B.4"},
		"a new target gets new attempts":           {changes{func(s *situation) { s.rolled("A.3", time.Minute, 3) }}, "trigger B.1"},
		"an obstacle stops even broken pods' turn": {changes{broken, func(s *situation) { s.obstacle.Reason = rollout.ConfigMissing }}, "ConfigMissing"},
		"report mode":                              {changes{broken, func(s *situation) { s.policy.Mode = Report }}, "WouldRoll"},

		"paused":                  {changes{paused}, "Paused"},
		"OnDelete":                {changes{method(workload.OnDelete)}, "OnDelete"},
		"a Job":                   {changes{method(workload.RunToCompletion)}, "JobRunning"},
		"strategy None":           {changes{strategyNone}, "RolloutDisabled"},
		"no controller, broken":   {changes{method(workload.Never), broken}, "NotRecreated"},
		"paused, broken":          {changes{paused, broken}, "evict second"},
		"OnDelete, broken":        {changes{method(workload.OnDelete), broken}, "evict second"},
		"a Job, broken":           {changes{method(workload.RunToCompletion), broken}, "evict second"},
		"strategy None, broken":   {changes{strategyNone, broken}, "evict second"},
		"a rollout goes first":    {changes{broken, (*situation).supersede, func(s *situation) { s.rolled("B.1", time.Second, 1) }}, "pending RollingOut"},
		"a rollout stuck on them": {changes{broken, (*situation).supersede, func(s *situation) { s.rolled("B.1", time.Minute, 1) }}, "evict second"},

		"a ReplicaSet":                         {changes{method(workload.ByEviction)}, "evict first"},
		"a removed trigger is not rewritten":   {changes{removed}, "evict first"},
		"nor if the record went with it":       {changes{removed, func(s *situation) { s.memory.record, s.Record = parseRecord(s.Record, noon), "" }}, "evict first"},
		"but it is for the next change":        {changes{removed, func(s *situation) { s.target = "C" }}, "trigger C.1"},
		"an unready pod is evicted first":      {changes{removed, func(s *situation) { s.stale[1].Ready = false }}, "evict second"},
		"eviction waits for the replacement":   {changes{removed, func(s *situation) { s.Replicas = 3 }}, "pending Evicting"},
		"but not so that a deletion waits too": {changes{removed, func(s *situation) { s.Replicas, s.now = 3, noon.Add(time.Hour) }}, "Evicting"},

		"a partition":                            {changes{held}, "Partitioned"},
		"a partition, and a removed trigger":     {changes{held, removed}, "Partitioned"},
		"a resource that names the ReplicaSet":   {changes{func(s *situation) { s.pinned = true }}, "evict first"},
		"a person undid a rollout":               {changes{removed, look}, "RolloutUndone"},
		"a tool undid it at once":                {changes{removed, at(noon.Add(-55 * time.Second)), look, at(noon)}, "evict first"},
		"a new pod had crashed":                  {changes{removed, newPod(false), at(noon.Add(-55 * time.Second)), look, at(noon)}, "RolloutUndone"},
		"a new pod had been ready":               {changes{removed, newPod(true), look}, "evict first"},
		"an absent controller holds no deletion": {changes{func(s *situation) { s.Unobserved = true }, at(noon.Add(time.Hour))}, "RolloutPending"},

		"a pause period is stored":        {changes{pausePeriod}, "note"},
		"and holds from the first change": {changes{pausePeriod, heldFor(4 * time.Minute)}, "pending RolloutPending"},
		"and ends":                        {changes{pausePeriod, heldFor(5 * time.Minute)}, "trigger B.1"},
		"and is dropped with its change":  {changes{pausePeriod, heldFor(time.Minute), func(s *situation) { s.stale = nil }}, "note"},
	} {
		s := settled()
		for _, change := range c.given {
			change(&s)
		}
		assert.Equal(t, c.want, s.decide().String(), name)
	}
}

func TestEvictionsStopWhenReplacementsComeOutStale(t *testing.T) {
	s := settled()
	s.Method = workload.ByEviction
	evictions := 0
	for range 20 {
		s.now = s.now.Add(time.Minute)
		if d := s.decide(); d.action == evict {
			evictions++
			s.memory.evictions.add(s.target, d.pod, s.now)
			d.pod.Created = s.now.Add(time.Second)
		}
	}
	assert.Equal(t, 1+maxTries, evictions)
	assert.Equal(t, "AttemptsExhausted", s.decide().String())
}

func TestFlappingBacksOffAtAnyPace(t *testing.T) {
	for _, pace := range []time.Duration{2 * time.Second, 20 * time.Second, 2 * time.Minute} {
		s, rollouts := settled(), 0
		for ; s.now.Before(noon.Add(6 * time.Hour)); s.now = s.now.Add(pace) {
			s.target = fmt.Sprint(s.now.Unix())
			if d := s.decide(); d.action == trigger {
				rollouts++
				s.Trigger, s.Record = d.record.Trigger, d.record.String()
			}
		}
		assert.Less(t, rollouts, 6*15, pace)
		assert.Greater(t, rollouts, 6*5, pace)

		s.now = s.now.Add(time.Hour)
		assert.Zero(t, s.decide().record.notBefore(), "an hour's quiet ends the back-off")
	}
}

// Workloads keep this format across upgrades.
func TestRecordFormat(t *testing.T) {
	const stored = `{"v":1,"trigger":"abc.2","at":"2030-01-01T12:00:00Z","tries":2,"streak":4,"heldSince":"2030-01-01T12:00:00Z"}`
	want := record{Version: 1, Trigger: "abc.2", At: noon, Tries: 2, Streak: 4, HeldSince: noon}
	assert.Equal(t, want, parseRecord(stored, noon))
	assert.JSONEq(t, stored, want.String())
	assert.Zero(t, parseRecord(`{"v":2,"trigger":"abc.2"}`, noon))
	assert.Zero(t, parseRecord(`edited by hand`, noon))
}

func TestSlotsAreBoundedAndStarveNobody(t *testing.T) {
	for seed := range 50 {
		random, now := fixture.NewRandom(seed), noon
		// Units are only looked at when they ask to be, as in the reconciler.
		due := map[workload.Key]time.Time{}
		s := &slots{policy: Policy{MaxConcurrent: 1 + random.IntN(4), StuckAfter: time.Minute}, held: map[workload.Key]*slot{}}
		s.wake = func(keys []workload.Key) {
			for _, key := range keys {
				due[key] = now
			}
		}
		remaining, started := map[workload.Key]int{}, map[workload.Key]bool{}
		for i := range 20 {
			due[workload.Key{Name: fmt.Sprint(i)}] = now
		}
		for ; len(due) > 0; now = now.Add(10 * time.Second) {
			for _, i := range random.Perm(20) {
				key := workload.Key{Name: fmt.Sprint(i)}
				if at, asked := due[key]; !asked || now.Before(at) {
					continue
				}
				delete(due, key)
				if !started[key] {
					if started[key] = s.acquire(key, now); started[key] {
						remaining[key], due[key] = 1+random.IntN(12), now
					}
				} else if due[key] = s.track(key, remaining[key], true, now); due[key].IsZero() {
					require.True(t, remaining[key] == 0 || i%3 == 0, "seed %d: a rollout that makes progress keeps its slot", seed)
					delete(due, key)
				} else if stuck := i%3 == 0; !stuck {
					remaining[key], due[key] = remaining[key]-1, now
				}
				require.LessOrEqual(t, len(s.held), s.policy.MaxConcurrent)
			}
		}
		for key, ok := range started {
			require.True(t, ok, "seed %d: %s never got its turn", seed, key.Name)
		}
		assert.Empty(t, s.held)
	}
}

func TestABusyNamespaceAndHopelessRolloutsDoNotHoldUpOthers(t *testing.T) {
	var woken []workload.Key
	s := &slots{policy: Policy{MaxConcurrent: 2, StuckAfter: 2 * time.Minute}, held: map[workload.Key]*slot{}, wake: func(keys []workload.Key) { woken = keys }}
	busy := func(i int) workload.Key { return workload.Key{Namespace: "busy", Name: fmt.Sprint(i)} }
	for i := range 25 {
		assert.Equal(t, i < 2, s.acquire(busy(i), noon))
	}
	other := workload.Key{Namespace: "other", Name: "web"}
	assert.False(t, s.acquire(other, noon))

	stuckAt := s.track(busy(0), 1, false, noon)
	assert.Equal(t, noon.Add(15*time.Second), stuckAt)
	assert.True(t, s.acquire(busy(0), stuckAt), "a second change")
	assert.Zero(t, s.track(busy(0), 2, false, stuckAt), "does not buy more time")
	assert.Equal(t, []workload.Key{other}, woken)
	assert.False(t, s.acquire(busy(2), stuckAt))
	assert.True(t, s.acquire(other, stuckAt))
}
