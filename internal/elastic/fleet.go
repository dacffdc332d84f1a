package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"
)

const (
	// Policies carry their integrations, so their pages are kept small.
	policiesPerPage = 20
	tokensPerPage   = 100
	// maxListed is as far as Kibana itself pages.
	maxListed = 10_000
)

var (
	// An ID goes into a path and an annotation.
	idSyntax = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)
	// A token goes into an environment variable.
	tokenSyntax = regexp.MustCompile(`^[[:graph:]]{1,1000}$`)
)

// ErrNoDefaultPolicy is the usual outcome of leaving policyID out since Kibana 8.1.
var ErrNoDefaultPolicy = errors.New("there is no active default policy; set spec.policyID")

// Fleet is Kibana's Fleet API in one space.
type Fleet struct {
	Kibana  Endpoint
	Release Release
	// Space is empty for the default one.
	Space string
}

// Enrollment says which token is wanted.
type Enrollment struct {
	// PolicyID is empty for the default policy: Fleet Server's if Server is set.
	PolicyID string
	Server   bool
	// KnownID is the token that was last in use, if any.
	KnownID string
}

// Token is an enrollment token.
type Token struct {
	ID       string `json:"id"`
	Value    string `json:"api_key"`
	PolicyID string `json:"policy_id"`
	Active   bool   `json:"active"`
	Hidden   bool   `json:"hidden"`
	Expiry   string `json:"expire_at"`
}

// String keeps the value out of anything that is formatted.
func (t Token) String() string { return "token " + t.ID }

func (t Token) enrollsIn(policyID string) bool {
	expiry, err := time.Parse(time.RFC3339, t.Expiry)
	expired := err == nil && expiry.Before(time.Now())
	return t.Active && !t.Hidden && !expired && t.PolicyID == policyID && idSyntax.MatchString(t.ID) && tokenSyntax.MatchString(t.Value)
}

func (f Fleet) path(resource string) string {
	if f.Space == "" {
		return "/api/fleet/" + resource
	}
	return "/s/" + url.PathEscape(f.Space) + "/api/fleet/" + resource
}

func (f Fleet) tokensPath() string {
	if f.Release.Supports(8, 0) {
		return f.path("enrollment_api_keys")
	}
	return f.path("enrollment-api-keys")
}

// Enroll returns an active token for the policy. It creates one only if the policy
// has none, so repeating it after a crash at any point adds no token.
func (f Fleet) Enroll(ctx context.Context, wanted Enrollment) (Token, error) {
	s := f.Kibana.open()
	defer s.close()
	known := idSyntax.MatchString(wanted.KnownID)
	if !known {
		if _, err := call[struct{}](ctx, s, request{step: "setting up Fleet", method: http.MethodPost, path: f.path("setup")}); err != nil {
			return Token{}, err
		}
	}
	policyID, err := f.policyFor(ctx, s, wanted)
	if err != nil {
		return Token{}, err
	}
	if known {
		reply, err := call[single](ctx, s, request{step: "reading the enrollment token", method: http.MethodGet, path: f.tokensPath() + "/" + wanted.KnownID})
		if err != nil && StatusOf(err) != http.StatusNotFound {
			return Token{}, err
		}
		if reply.Item.enrollsIn(policyID) {
			return reply.Item, nil
		}
	}
	token, found, err := search(ctx, s, "listing enrollment tokens", f.tokensPath(), tokensPerPage, func(t Token) bool { return t.enrollsIn(policyID) })
	if err != nil || found {
		return token, err
	}
	return f.createToken(ctx, s, policyID)
}

type single struct {
	Item Token `json:"item"`
}

func (f Fleet) createToken(ctx context.Context, s *session, policyID string) (Token, error) {
	const step = "creating an enrollment token for spec.policyID"
	body, err := json.Marshal(struct {
		PolicyID string `json:"policy_id"`
	}{policyID})
	if err != nil {
		return Token{}, err
	}
	reply, err := call[single](ctx, s, request{step: step, method: http.MethodPost, path: f.tokensPath(), body: body})
	if err == nil && !reply.Item.enrollsIn(policyID) {
		err = unexpectedReply(step, "token")
	}
	return reply.Item, err
}

func (f Fleet) policyFor(ctx context.Context, s *session, wanted Enrollment) (string, error) {
	if wanted.PolicyID != "" {
		return wanted.PolicyID, nil
	}
	type policy struct {
		ID            string `json:"id"`
		Status        string `json:"status"`
		Default       bool   `json:"is_default"`
		ServerDefault bool   `json:"is_default_fleet_server"`
	}
	match, found, err := search(ctx, s, "listing agent policies", f.path("agent_policies"), policiesPerPage, func(p policy) bool {
		return p.Status == "active" && idSyntax.MatchString(p.ID) && (wanted.Server && p.ServerDefault || !wanted.Server && p.Default)
	})
	if err == nil && !found {
		err = ErrNoDefaultPolicy
	}
	return match.ID, err
}

// search pages through a list until an item matches or a page is empty.
func search[Item any](ctx context.Context, s *session, step, path string, perPage int, matches func(Item) bool) (match Item, found bool, err error) {
	for page := 1; page <= maxListed/perPage; page++ {
		reply, err := call[struct {
			Items []Item `json:"items"`
			// List is what Kibana 7 calls the items.
			List []Item `json:"list"`
		}](ctx, s, request{step: step, method: http.MethodGet, path: fmt.Sprintf("%s?perPage=%d&page=%d", path, perPage, page)})
		if err != nil {
			return match, false, err
		}
		if reply.Items == nil && reply.List == nil {
			// Taking this for an empty list would create a token on every try.
			return match, false, unexpectedReply(step, "list of items")
		}
		items := slices.Concat(reply.Items, reply.List)
		if len(items) == 0 {
			return match, false, nil
		}
		if i := slices.IndexFunc(items, matches); i >= 0 {
			return items[i], true, nil
		}
	}
	return match, false, &CallError{Step: step, cause: fmt.Sprintf("none of the first %d fits", maxListed)}
}
