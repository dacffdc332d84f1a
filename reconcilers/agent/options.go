package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elastic"
)

// Policy is the installation's settings for Agents.
type Policy struct {
	// Validity is the life of a Fleet Server's certificate, and AuthorityValidity that of a generated CA.
	Validity, AuthorityValidity time.Duration
	// AuthorityDir, if set, holds a CA that signs in place of generated ones.
	AuthorityDir string
	// CheckReferences checks access for every reference across namespaces, not only
	// for those that make a Fleet Server trust a client.
	CheckReferences bool
}

// DefaultPolicy has CAs last long, since replacing one restarts every agent twice.
func DefaultPolicy() Policy {
	const year = 365 * 24 * time.Hour
	return Policy{Validity: year, AuthorityValidity: 5 * year}
}

// minValidity keeps renewals further apart than the second that certificates count in.
const minValidity = 10 * time.Second

// Validate names the flag of a setting that cannot work.
func (p Policy) Validate() error {
	switch {
	case p.Validity < minValidity:
		return fmt.Errorf("--agent-cert-validity must be at least %s", minValidity)
	case p.AuthorityValidity < p.Validity:
		return errors.New("--agent-ca-validity must be at least --agent-cert-validity")
	case p.AuthorityDir == "":
		return nil
	}
	_, err := p.globalAuthority()
	return err
}

// globalAuthority reads the files each time, since the kubelet replaces them in place.
func (p Policy) globalAuthority() (*certs.KeyPair, error) {
	for _, name := range []string{"ca", "tls"} {
		key, err := os.ReadFile(filepath.Clean(filepath.Join(p.AuthorityDir, name+".key")))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		chain, chainErr := os.ReadFile(filepath.Clean(filepath.Join(p.AuthorityDir, name+".crt")))
		authority, parseErr := parsePair(chain, key)
		if err := errors.Join(err, chainErr, parseErr); err != nil {
			return nil, fmt.Errorf("--agent-ca-dir: %w", err)
		}
		return authority, nil
	}
	return nil, errors.New("--agent-ca-dir holds neither ca.crt and ca.key nor tls.crt and tls.key")
}

// parsePair reads PEM that a person may have saved.
func parsePair(chain, key []byte) (*certs.KeyPair, error) {
	return certs.ParseKeyPair(tidyPEM(chain), tidyPEM(key))
}

func tidyPEM(data []byte) []byte {
	if text := elastic.Unwrap(data); text != "" {
		return []byte(text + "\n")
	}
	return nil
}
