package membership

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxText bounds a configuration's text, which arrives from the network.
const maxText = 256 << 10

const (
	participant = "participant"
	observer    = "observer"
)

// IsKey reports whether a configuration key describes the membership.
func IsKey(key string) bool {
	return strings.HasPrefix(key, "server.") || strings.HasPrefix(key, "group") || strings.HasPrefix(key, "weight")
}

// Parse reads server, group and weight lines and an optional version line.
// The error joins one error for each problem.
//
// It leaves [Config.CheckAddresses] to the caller: Apache can commit a
// configuration with clashing addresses, and its followers must still read it.
func Parse(text []byte) (*Config, error) {
	if len(text) > maxText {
		return nil, fmt.Errorf("a configuration of %d bytes is over the limit of %d", len(text), maxText)
	}
	p := parser{layout: hierarchy{map[int64][]int64{}, map[int64]int64{}}, seen: map[string]string{}}
	var found problems
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		key, value := cutKey(line)
		if err := p.add(key, value); err != nil {
			found.add("%s: %w", printable(key), err)
		}
	}
	if len(found) > 0 {
		return nil, found.err()
	}
	return build(p.version, p.servers, p.layout)
}

// cutKey splits a trimmed line at any separator that Java properties allow.
func cutKey(line string) (key, value string) {
	end := strings.IndexAny(line, "=: \t")
	if end < 0 {
		return line, ""
	}
	value = strings.TrimSpace(line[end:])
	if value[0] == '=' || value[0] == ':' {
		value = strings.TrimSpace(value[1:])
	}
	return line[:end], value
}

func printable(key string) string { return strings.Trim(fmt.Sprintf("%.80q", key), `"`) }

type parser struct {
	version int64
	servers []Server
	layout  hierarchy
	seen    map[string]string // the line that first gave each server, group or weight
}

func (p *parser) add(key, value string) (err error) {
	if key == "version" {
		version, err := strconv.ParseUint(value, 16, 64)
		if err != nil {
			return fmt.Errorf("expected a hexadecimal number, found %.80q", value)
		}
		p.version = int64(version)
		return nil
	}
	if !IsKey(key) {
		return errors.New("expected a server, group, weight or version line")
	}
	_, suffix, _ := strings.Cut(key, ".")
	id, err := parseID(suffix)
	if err != nil {
		return err
	}
	kind := key[0] // Apache takes any key that merely starts with group or weight
	slot, line := fmt.Sprint(kind, id), key+"="+value
	if first, ok := p.seen[slot]; ok && first != line {
		return fmt.Errorf("duplicate id %d, first given by %.80q", id, first)
	} else if ok {
		return nil
	}
	p.seen[slot] = line
	switch kind {
	case 's':
		var s Server
		s, err = parseServer(id, value)
		p.servers = append(p.servers, s)
	case 'g':
		p.layout.members[id], err = parseGroup(value)
	default:
		p.layout.weights[id], err = parseWeight(value)
	}
	return err
}

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || id < 0 {
		return 0, fmt.Errorf("expected an id, a whole number of 0 or more, found %.80q", text)
	}
	return id, nil
}

func parseGroup(value string) ([]int64, error) {
	var ids []int64
	for field := range strings.SplitSeq(strings.TrimRight(value, ":"), ":") {
		id, err := parseID(field)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return ids, nil
}

func parseWeight(value string) (int64, error) {
	weight, err := strconv.ParseInt(value, 10, 64)
	if err != nil || weight < 0 || weight > maxWeight {
		return 0, fmt.Errorf("expected a weight from 0 to %d, found %.80q", int64(maxWeight), value)
	}
	return weight, nil
}

func parseServer(id int64, value string) (Server, error) {
	malformed := fmt.Errorf("expected host:quorumPort:electionPort[:participant|observer][;[clientHost:]clientPort], found %.200q", value)
	s := Server{ID: id}
	peers, client, hasClient := strings.Cut(strings.TrimRight(value, ";"), ";")
	var role string
	for address := range strings.SplitSeq(peers, "|") {
		fields := splitAddress(address)
		if len(fields) < 3 || len(fields) > 4 {
			return s, malformed
		}
		quorumPort, quorumErr := parsePort(fields[1])
		electionPort, electionErr := parsePort(fields[2])
		if err := cmp.Or(quorumErr, electionErr); err != nil {
			return s, err
		}
		s.Addresses = append(s.Addresses, Address{fields[0], quorumPort, electionPort})
		if len(fields) == 4 {
			given := strings.ToLower(fields[3])
			if given != participant && given != observer || role != "" && role != given {
				return s, fmt.Errorf("expected one role, participant or observer, found %.80q", fields[3])
			}
			role = given
		}
	}
	s.Observer = role == observer
	if hasClient {
		fields := splitAddress(client)
		if len(fields) == 0 || len(fields) > 2 {
			return s, malformed
		}
		if len(fields) == 2 {
			s.ClientHost = fields[0]
		}
		var err error
		if s.ClientPort, err = parsePort(fields[len(fields)-1]); err != nil {
			return s, err
		}
	}
	return s, s.normalized().check()
}

// splitAddress splits at the colons outside a leading [IPv6 address]. It
// returns nil if the brackets are malformed.
func splitAddress(address string) []string {
	var fields []string
	address = strings.TrimRight(strings.TrimSpace(address), ":")
	if bracketed, ok := strings.CutPrefix(address, "["); ok {
		host, rest, closed := strings.Cut(bracketed, "]:")
		if !closed {
			return nil
		}
		fields, address = append(fields, host), rest
	}
	for field := range strings.SplitSeq(address, ":") {
		fields = append(fields, strings.TrimSpace(field))
	}
	return fields
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("expected a port from 1 to 65535, found %.80q", text)
	}
	return int(port), nil
}
