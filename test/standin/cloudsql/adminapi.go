package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"log"
	"net/http"
)

type connectSettings struct {
	Region          string      `json:"region"`
	BackendType     string      `json:"backendType"`
	DatabaseVersion string      `json:"databaseVersion"`
	IPAddresses     []ipAddress `json:"ipAddresses"`
	ServerCACert    sslCert     `json:"serverCaCert"`
}

type ipAddress struct {
	Type      string `json:"type"`
	IPAddress string `json:"ipAddress"`
}

type sslCert struct {
	Cert string `json:"cert"`
}

type ephemeralCertRequest struct {
	PublicKey string `json:"public_key"`
}

type ephemeralCertResponse struct {
	EphemeralCert sslCert `json:"ephemeralCert"`
}

// adminAPI serves the two calls that the proxy makes before it dials an instance.
func adminAPI(db instance, ca authority) http.Handler {
	path := "/sql/v1beta4/projects/" + db.project + "/instances/" + db.name
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+path+"/connectSettings", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, connectSettings{
			Region:          db.region,
			BackendType:     "SECOND_GEN",
			DatabaseVersion: "MYSQL_8_0",
			IPAddresses:     []ipAddress{{Type: "PRIMARY", IPAddress: db.ip}},
			ServerCACert:    encode(ca.cert.Raw),
		})
	})
	mux.HandleFunc("POST "+path+":generateEphemeralCert", func(w http.ResponseWriter, r *http.Request) {
		der, err := signRequestedKey(r, ca)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		reply(w, ephemeralCertResponse{EphemeralCert: encode(der)})
	})
	return mux
}

func signRequestedKey(r *http.Request, ca authority) ([]byte, error) {
	var request ephemeralCertRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return nil, err
	}
	block, _ := pem.Decode([]byte(request.PublicKey))
	if block == nil {
		return nil, errors.New("public_key is not PEM")
	}
	// The proxy labels the block RSA PUBLIC KEY, yet it is PKIX.
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	return ca.sign("proxy", key, x509.ExtKeyUsageClientAuth)
}

func encode(der []byte) sslCert {
	return sslCert{Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))}
}

func reply[Body connectSettings | ephemeralCertResponse](w http.ResponseWriter, body Body) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Printf("replying: %v", err)
	}
}
