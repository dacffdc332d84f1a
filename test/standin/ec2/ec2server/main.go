// Command ec2server serves the stand-in for EC2 on port 8080, with an m5.large for each instance ID that it is given.
package main

import (
	"log"
	"net/http"
	"net/netip"
	"os"
	"time"

	"github.com/podfitter/podfitter/test/standin/ec2"
)

func main() {
	cloud := ec2.New()
	for _, id := range os.Args[1:] {
		cloud.Launch(id, "m5.large", netip.MustParsePrefix("192.168.0.0/19"))
	}
	log.Fatal((&http.Server{Addr: ":8080", Handler: cloud, ReadHeaderTimeout: time.Minute}).ListenAndServe())
}
