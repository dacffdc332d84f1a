package rollout

import "strings"

// maxNoteBytes is the API's limit for an event's note. A longer one is dropped whole.
const maxNoteBytes = 1024

// Note shortens text to fit an event, or a condition that is one of a thousand.
func Note(text string) string {
	const ellipsis = "..."
	if len(text) <= maxNoteBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxNoteBytes-len(ellipsis)], "") + ellipsis
}
