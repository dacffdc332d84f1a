package main

import (
	"bufio"
	"fmt"
	"log"
	"net"
)

type instance struct {
	project, region, name string
	ip                    string
}

func (db instance) serve(listener net.Listener) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go db.answer(conn)
	}
}

func (db instance) answer(conn net.Conn) {
	defer conn.Close()
	lines := bufio.NewScanner(conn)
	for lines.Scan() {
		fmt.Fprintf(conn, "%s:%s:%s answers %s\n", db.project, db.region, db.name, lines.Text())
	}
	if err := lines.Err(); err != nil {
		log.Printf("connection from %s: %v", conn.RemoteAddr(), err)
	}
}
