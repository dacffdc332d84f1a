package certs

// The first three keys mean the same in every format, so that any version of
// podfitter, and anything else that reads TLS Secrets, can use them.
const (
	certKey    = "tls.crt"
	privateKey = "tls.key"
	rootsKey   = "ca.crt"

	nextCertKey         = "next.crt"
	nextPrivateKey      = "next.key"
	authorityCertKey    = "authority.crt"
	authorityPrivateKey = "authority.key"

	formatKey = "format"
	// format must be raised when a key is added or changes meaning.
	format = "1"
)

// Encode renders the state as the data of a TLS Secret.
func (s State) Encode() map[string][]byte {
	data := map[string][]byte{formatKey: []byte(format), rootsKey: s.Roots.PEM()}
	put := func(pair *KeyPair, certKey, privateKey string) {
		if pair != nil {
			data[certKey], data[privateKey] = pair.certPEM, pair.keyPEM
		}
	}
	put(s.Serving, certKey, privateKey)
	put(s.Next, nextCertKey, nextPrivateKey)
	put(s.Authority, authorityCertKey, authorityPrivateKey)
	return data
}

// Decode salvages what it can. A part that is damaged, or in another format, is
// left out, and renewing the state then replaces it.
func Decode(data map[string][]byte) State {
	get := func(certKey, privateKey string) *KeyPair {
		pair, err := ParseKeyPair(data[certKey], data[privateKey])
		if err != nil {
			return nil
		}
		return pair
	}
	state := State{Serving: get(certKey, privateKey), Roots: ParseBundle(data[rootsKey])}
	if string(data[formatKey]) == format {
		state.Next = get(nextCertKey, nextPrivateKey)
		state.Authority = get(authorityCertKey, authorityPrivateKey)
	}
	return state
}
