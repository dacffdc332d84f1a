package controlplane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const auditLog = "audit.log"

// Managers are the only clients here that act as a ServiceAccount.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    nonResourceURLs: ["*"]
  - level: Metadata
    userGroups: [system:serviceaccounts]
`

// APICall is a request that podfitter made for a resource.
type APICall struct {
	Verb string
	// Resource is spelled as in an RBAC rule: "pods", "pods/eviction".
	Resource  string
	Namespace string
	Name      string
	// Code is the HTTP status of the response.
	Code int
}

func (c APICall) String() string {
	return fmt.Sprintf("%s %s %s: %d", c.Verb, c.Resource, path.Join(c.Namespace, c.Name), c.Code)
}

// APICalls are in the order they were answered.
type APICalls []APICall

// Where returns the calls that match.
func (calls APICalls) Where(matches func(APICall) bool) APICalls {
	return slices.DeleteFunc(slices.Clone(calls), func(c APICall) bool { return !matches(c) })
}

// In returns the calls for objects in the namespace.
func (calls APICalls) In(namespace string) APICalls {
	return calls.Where(func(c APICall) bool { return c.Namespace == namespace })
}

// To returns the calls for the resource.
func (calls APICalls) To(resource string) APICalls {
	return calls.Where(func(c APICall) bool { return c.Resource == resource })
}

// Writes returns the calls that asked for a change.
func (calls APICalls) Writes() APICalls {
	return calls.Where(func(c APICall) bool { return c.Verb != "get" && c.Verb != "list" && c.Verb != "watch" })
}

// Forbidden returns the calls that RBAC or admission refused.
func (calls APICalls) Forbidden() APICalls {
	return calls.Where(func(c APICall) bool { return c.Code == http.StatusForbidden })
}

type auditEvent struct {
	AuditID                  string
	Verb                     string
	ObjectRef                struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct{ Code int }
	RequestReceivedTimestamp metav1.MicroTime
}

// APICalls reads from the API server's audit log what all managers have asked of it
// since the given time, discovery aside. A watch counts once, when it starts.
func (c *ControlPlane) APICalls(since time.Time) (APICalls, error) {
	log, err := os.ReadFile(c.path(auditLog))
	if err != nil {
		return nil, err
	}
	log = log[:bytes.LastIndexByte(log, '\n')+1] // the last line may be half written
	since = since.Truncate(time.Microsecond)

	var calls APICalls
	seen := map[string]bool{}
	for line := range bytes.Lines(log) {
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		if seen[event.AuditID] || event.RequestReceivedTimestamp.Time.Before(since) {
			continue
		}
		seen[event.AuditID] = true
		calls = append(calls, APICall{
			Verb:      event.Verb,
			Resource:  path.Join(event.ObjectRef.Resource, event.ObjectRef.Subresource),
			Namespace: event.ObjectRef.Namespace,
			Name:      event.ObjectRef.Name,
			Code:      event.ResponseStatus.Code,
		})
	}
	return calls, nil
}
