// Command peer is either end of a TCP connection, for seeing what a network policy lets through.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"time"
)

func main() {
	dial := flag.String("dial", "", "connect to this host:port and print the outcome, instead of listening on port 8080")
	flag.Parse()
	if *dial != "" {
		if _, err := (&net.Dialer{Timeout: 800 * time.Millisecond}).Dial("tcp", *dial); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("connected")
		}
		return
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", ":8080")
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			conn.Close()
		}
	}
	log.Fatal(err)
}
