// Command app stands in for a user's application: it queries a database and prints the answers.
//
// It never retries, so it fails if it is started before its proxy listens.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"net"
	"os/signal"
	"syscall"
	"time"
)

const queryTimeout = time.Minute

func main() {
	flag.Func("tcp", "query this host:port", func(address string) error { return query("tcp", address) })
	flag.Func("unix", "query this socket", func(path string) error { return query("unix", path) })
	message := flag.String("print", "", "print this line")
	stay := flag.Bool("stay", false, "keep running until SIGTERM, as a server would")
	flag.Parse()

	if *message != "" {
		fmt.Println(*message)
	}
	if *stay {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		defer stop()
		<-ctx.Done()
	}
}

func query(network, address string) error {
	conn, err := new(net.Dialer).DialContext(context.Background(), network, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(queryTimeout)); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(conn, "a query over", network); err != nil {
		return err
	}
	answer, err := bufio.NewReader(conn).ReadString('\n')
	fmt.Print(answer)
	return err
}
