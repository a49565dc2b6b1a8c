package tlsconn

import (
	"encoding/asn1"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"
)

// encoding/asn1 takes a type whose name ends in SET for a set.
type attributeSET []struct {
	Type  asn1.ObjectIdentifier
	Value asn1.RawValue
}

var keywords = map[string]string{
	"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "STREET", "2.5.4.10": "O", "2.5.4.11": "OU",
	"0.9.2342.19200300.100.1.25": "DC", "0.9.2342.19200300.100.1.1": "UID",
}

// distinguishedName writes a subject in Java's form of RFC 2253, which is what
// existing ACLs hold. Go's own form reorders attributes and names others.
func distinguishedName(subject []byte) (string, bool) {
	var sets []attributeSET
	if _, err := asn1.Unmarshal(subject, &sets); err != nil {
		return "", false
	}
	var names []string
	for _, set := range slices.Backward(sets) {
		var parts []string
		for _, attribute := range set {
			keyword, known := keywords[attribute.Type.String()]
			if !known {
				keyword = attribute.Type.String()
			}
			var text string
			if _, err := asn1.Unmarshal(attribute.Value.FullBytes, &text); known && err == nil && utf8.ValidString(text) {
				parts = append(parts, keyword+"="+escapeValue(text))
			} else {
				parts = append(parts, keyword+"=#"+hex.EncodeToString(attribute.Value.FullBytes))
			}
		}
		names = append(names, strings.Join(parts, "+"))
	}
	return strings.Join(names, ","), true
}

func escapeValue(text string) string {
	const blanks = " \r"
	first, last := len(text)-len(strings.TrimLeft(text, blanks)), len(strings.TrimRight(text, blanks))
	var b strings.Builder
	for i, r := range text {
		if r == 0 {
			b.WriteString(`\00`)
			continue
		}
		if i < first || i >= last || strings.ContainsRune(`,=+<>#;"\`, r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}
