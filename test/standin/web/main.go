// Command web stands in for a web application, with the flags of hashicorp/http-echo, and for a browser.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"time"
)

const timeout = 5 * time.Second

func main() {
	listen := flag.String("listen", "", "serve on this address")
	text := flag.String("text", "", "what to answer")
	flag.Parse()
	if *listen != "" {
		handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, *text) })
		log.Fatal((&http.Server{Addr: *listen, Handler: handler, ReadHeaderTimeout: timeout}).ListenAndServe())
	}

	jar, _ := cookiejar.New(nil) // never fails
	browser := &http.Client{Jar: jar, Timeout: timeout}
	for _, url := range flag.Args() {
		if err := visit(browser, url); err != nil {
			fmt.Println("unreachable:", err)
		}
	}
}

// visit prints the status and the start of the page.
func visit(browser *http.Client, url string) error {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := browser.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(io.LimitReader(response.Body, 40))
	fmt.Printf("%d %q\n", response.StatusCode, page)
	return err
}
