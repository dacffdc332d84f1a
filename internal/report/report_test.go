package report

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
)

func TestANoteFitsAndStaysText(t *testing.T) {
	recorder := events.NewFakeRecorder(1)
	Events{Recorder: recorder}.Warning(&corev1.Pod{}, "Why", "100%d "+strings.Repeat("€", 1000))
	note := strings.TrimPrefix(<-recorder.Events, "Warning Why ")
	assert.True(t, strings.HasPrefix(note, "100%d €") && strings.HasSuffix(note, "€...") && utf8.ValidString(note), note)
	assert.LessOrEqual(t, len(note), MaxNoteBytes)
}
