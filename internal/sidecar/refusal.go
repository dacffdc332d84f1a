package sidecar

import "fmt"

// Reasons for refusing a pod. The first two are spelled as Google's operator spells them.
const (
	PortConflict     = "PortConflict"
	EnvVarConflict   = "EnvVarConflict"
	PortMissing      = "PortMissing"
	VolumeConflict   = "VolumeConflict"
	ResourceConflict = "ResourceConflict"
	NameConflict     = "NameConflict"
	UnsupportedOS    = "UnsupportedOS"
	InvalidProxy     = "InvalidProxy"
)

// Refusal says why a pod cannot have its proxies.
type Refusal struct {
	Reason  string
	Message string
}

func refuse(reason, format string, args ...any) *Refusal {
	return &Refusal{reason, fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return r.Reason + ": " + r.Message }
