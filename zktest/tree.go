package zktest

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/jute"
	"github.com/gozk/gozk/protocol"
)

// Seed writes data to each path. It creates the znodes and parents that are
// missing, as persistent ones that are open to all.
func (c controls) Seed(znodes map[string]string) error {
	return c.withSession(func(conn *client.Conn) error {
		for _, name := range slices.Sorted(maps.Keys(znodes)) {
			if err := put(conn, name, []byte(znodes[name])); err != nil {
				return fmt.Errorf("zktest: cannot seed %q: %w", name, err)
			}
		}
		return nil
	})
}

// Tree returns the data of root and of every znode below it, by path, with all
// writes that were acknowledged before the call. Tree("/") leaves out "/" and
// the server's own /zookeeper.
func (c controls) Tree(root string) (map[string]string, error) {
	znodes := map[string]string{}
	err := c.withSession(func(conn *client.Conn) error {
		if _, err := do(conn, protocol.Op{Code: protocol.OpSync, Path: []byte("/")}); err != nil {
			return fmt.Errorf("zktest: cannot sync: %w", err)
		}
		return walk(conn, root, znodes)
	})
	delete(znodes, "/")
	return znodes, err
}

func (c controls) withSession(use func(*client.Conn) error) error {
	conn, err := c.connect(client.NewSession(patience))
	if err != nil {
		return err
	}
	return errors.Join(use(conn), conn.CloseSession())
}

func do(conn *client.Conn, op protocol.Op) (jute.Decoder, error) {
	reply, err := conn.Do(op)
	if err == nil {
		err = reply.Err()
	}
	return jute.NewDecoder(reply.Body), err
}

func put(conn *client.Conn, name string, data []byte) error {
	err := create(conn, name, data)
	if errors.Is(err, protocol.ErrNodeExists) {
		_, err = do(conn, protocol.Op{Code: protocol.OpSetData, Path: []byte(name), Data: data, Version: protocol.AnyVersion})
	}
	return err
}

func create(conn *client.Conn, name string, data []byte) error {
	op := protocol.Op{Code: protocol.OpCreate, Path: []byte(name), Data: data, ACL: protocol.AppendACL(nil, protocol.OpenACL())}
	_, err := do(conn, op)
	if errors.Is(err, protocol.ErrNoNode) && path.Clean(name) == name {
		if err = create(conn, path.Dir(name), []byte{}); err == nil || errors.Is(err, protocol.ErrNodeExists) {
			_, err = do(conn, op)
		}
	}
	return err
}

func walk(conn *client.Conn, name string, znodes map[string]string) error {
	data, err := do(conn, protocol.Op{Code: protocol.OpGetData, Path: []byte(name)})
	var children jute.Decoder
	if err == nil {
		children, err = do(conn, protocol.Op{Code: protocol.OpGetChildren, Path: []byte(name)})
	}
	if err != nil {
		return fmt.Errorf("zktest: cannot read %q: %w", name, err)
	}
	znodes[name] = string(data.Buffer())
	for range children.Count() {
		if child := path.Join(name, string(children.Buffer())); child != "/zookeeper" {
			// A child may have been deleted since the listing.
			if err := walk(conn, child, znodes); err != nil && !errors.Is(err, protocol.ErrNoNode) {
				return err
			}
		}
	}
	return nil
}
