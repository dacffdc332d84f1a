// Command issuer runs mockoidc, which signs in whoever asks, as a user at example.com.
package main

import (
	"context"
	"flag"
	"log"
	"net"

	"github.com/oauth2-proxy/mockoidc"
)

func main() {
	address := flag.String("address", "127.0.0.1:8080", "IP:port to listen on; the issuer is http://IP:port/oidc")
	id := flag.String("client-id", "", "the one client's ID")
	secret := flag.String("client-secret", "", "its secret")
	flag.Parse()

	server, err := mockoidc.NewServer(nil)
	if err != nil {
		log.Fatal(err)
	}
	server.ClientID, server.ClientSecret = *id, *secret
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", *address)
	if err == nil {
		err = server.Start(listener, nil)
	}
	if err != nil {
		log.Fatal(err)
	}
	select {}
}
