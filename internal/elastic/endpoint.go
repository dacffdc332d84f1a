// Package elastic calls Elasticsearch and Kibana.
//
// Addresses and replies come from tenants. So calls are bounded in time and size,
// and no error quotes a reply, a URL or a credential: errors end up in a status.
package elastic

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/podfitter/podfitter/certs"
)

// Endpoint is a service, with what it takes to verify it and log in to it.
type Endpoint struct {
	// URL has no trailing slash.
	URL string
	// Roots, if there are any, replace the system's.
	Roots certs.Bundle

	Username, Password string
	// APIKey is "id:key". It takes precedence over the password.
	APIKey string
	// ServiceToken is Fleet Server's. Calls use it only if there is nothing else.
	ServiceToken string
}

const byteOrderMark = "\ufeff"

// Unwrap drops what editors and `echo` put around a value: a byte order mark and final line breaks.
func Unwrap(value []byte) string {
	return strings.TrimRight(strings.TrimPrefix(string(value), byteOrderMark), "\r\n")
}

// ReadEndpoint reads the data of a reference's Secret.
func ReadEndpoint(data map[string][]byte) (Endpoint, error) {
	word := func(key string) string { return strings.TrimSpace(Unwrap(data[key])) }
	// Spaces may be part of a password.
	e := Endpoint{Username: word("username"), Password: Unwrap(data["password"]), ServiceToken: word("service-token")}
	var err error
	if e.URL, err = readURL(word("url")); err != nil {
		return Endpoint{}, err
	}
	if e.APIKey, err = readAPIKey(word("api-key")); err != nil {
		return Endpoint{}, err
	}
	if e.Roots = certs.ParseBundle([]byte(word("ca.crt"))); len(e.Roots) == 0 && word("ca.crt") != "" {
		return Endpoint{}, errors.New("key ca.crt holds no PEM certificate")
	}
	if strings.ContainsFunc(e.Username+e.Password+e.APIKey+e.ServiceToken, unicode.IsControl) {
		return Endpoint{}, errors.New("a credential has a line break or another control character inside it")
	}
	return e, nil
}

func readURL(text string) (string, error) {
	address, err := url.Parse(text)
	switch {
	case text == "":
		return "", errors.New("key url is missing")
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		return "", errors.New("key url is not of the form https://HOST[:PORT][/PATH]")
	case address.User != nil:
		return "", errors.New("key url holds credentials; move them to the keys username and password")
	case strings.ContainsAny(text, "?#"):
		return "", errors.New("key url must have no query or fragment")
	}
	address.Host = strings.ToLower(address.Host)
	return strings.TrimRight(address.String(), "/"), nil
}

// readAPIKey takes both forms that Kibana shows. Base64 has no colon, so they cannot be confused.
func readAPIKey(text string) (string, error) {
	if text == "" || strings.Contains(text, ":") {
		return text, nil
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil || !strings.Contains(string(decoded), ":") {
		return "", errors.New("key api-key is neither id:key nor its base64 encoding")
	}
	return Unwrap(decoded), nil
}

// HasPassword reports whether both a user and a password are there.
func (e Endpoint) HasPassword() bool { return e.Username != "" && e.Password != "" }

// Digest is equal for equal endpoints. It covers credentials, so it must stay in memory.
func (e Endpoint) Digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{e.URL, string(e.Roots.PEM()), e.Username, e.Password, e.APIKey, e.ServiceToken}))
	return hex.EncodeToString(sum[:])
}

// String keeps credentials out of anything that is formatted.
func (Endpoint) String() string { return "endpoint" }

func (e Endpoint) authorization() string {
	switch {
	case e.APIKey != "":
		return "ApiKey " + base64.StdEncoding.EncodeToString([]byte(e.APIKey))
	case e.HasPassword():
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(e.Username+":"+e.Password))
	}
	return "Bearer " + e.ServiceToken
}
