// Registry lets consumers find the live providers of a service.
//
//	registry provide
//	registry consume
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/gozk/gozk/examples/session"
)

const service = "/HelloWorldService/1.0.0"

func main() {
	session.Main(func(c *session.Conn, args []string) error {
		if err := c.Ensure(service); err != nil {
			return err
		}
		switch {
		case slices.Equal(args, []string{"provide"}):
			return provide(c)
		case slices.Equal(args, []string{"consume"}):
			return consume(c)
		}
		return errors.New("usage: registry provide | consume")
	})
}

// provide registers only once it listens, and again whenever the session is new.
func provide(c *session.Conn) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := listener.Addr().String()
	fmt.Println("serving", address)
	hello := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello from ", address) }
	failed := make(chan error, 2)
	go func() { failed <- http.Serve(listener, http.HandlerFunc(hello)) }()
	go func() {
		failed <- c.Until(func(context.Context) (bool, error) {
			_, _, err := c.Claim(service+"/"+address, "")
			return false, err
		})
	}()
	return <-failed
}

// consume goes on calling the providers that it last knew while ZooKeeper is out of reach.
func consume(c *session.Conn) error {
	updates, failed := make(chan []string), make(chan error, 1)
	go func() {
		failed <- c.Until(func(context.Context) (bool, error) {
			addresses, _, _, err := c.ChildrenW(service)
			if err == nil {
				updates <- addresses
			}
			return false, err
		})
	}()
	var providers []string
	for ticks := time.Tick(500 * time.Millisecond); ; {
		select {
		case err := <-failed:
			return err
		case providers = <-updates:
			slices.Sort(providers)
			fmt.Println("providers:", providers)
		case <-ticks:
			if len(providers) == 0 {
				continue
			}
			// A dead provider stays listed until its session expires.
			if err := call(providers[rand.N(len(providers))]); err != nil {
				log.Print(err)
			}
		}
	}
}

func call(address string) error {
	response, err := (&http.Client{Timeout: time.Second}).Get("http://" + address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	greeting, err := io.ReadAll(io.LimitReader(response.Body, 1024))
	if err == nil {
		fmt.Printf("%s\n", greeting)
	}
	return err
}
