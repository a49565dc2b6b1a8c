// Package acltext reads and writes ACL entries as zkCli takes them: scheme:id:perms.
package acltext

import (
	"fmt"
	"strings"

	"github.com/gozk/gozk/protocol"
)

// The letters are written in zkCli's order, which is not that of their bits.
const (
	letters      = "cdrwa"
	lettersByBit = "rwcda"
)

func permOf(letter rune) protocol.Perms { return 1 << strings.IndexRune(lettersByBit, letter) }

// Format returns each entry as text.
func Format(list []protocol.ACL) []string {
	texts := make([]string, len(list))
	for i, entry := range list {
		texts[i] = entry.Scheme + ":" + entry.ID + ":"
		for _, letter := range letters {
			if entry.Perms&permOf(letter) != 0 {
				texts[i] += string(letter)
			}
		}
	}
	return texts
}

// Parse reads one entry from each text. With none, it returns the open ACL.
func Parse(texts []string) (list []protocol.ACL, _ error) {
	if len(texts) == 0 {
		return protocol.OpenACL(), nil
	}
	for _, text := range texts {
		first, last := strings.Index(text, ":"), strings.LastIndex(text, ":")
		if first < 1 || first == last || strings.Trim(text[last+1:], letters) != "" {
			return nil, fmt.Errorf("the ACL entry %.100q is not scheme:id:perms, with perms from %q, as in world:anyone:r", text, letters)
		}
		entry := protocol.ACL{Identity: protocol.Identity{Scheme: text[:first], ID: text[first+1 : last]}}
		for _, letter := range text[last+1:] {
			entry.Perms |= permOf(letter)
		}
		list = append(list, entry)
	}
	return list, nil
}
