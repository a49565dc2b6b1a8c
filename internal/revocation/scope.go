package revocation

import (
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"time"
)

// The object identifiers of two CRL extensions, from RFC 5280.
const deltaIndicator, issuingDistributionPoint = "2.5.29.27", "2.5.29.28"

// checkScope fails unless absence from the list means that a certificate stands.
func checkScope(list *x509.RevocationList, url string, forAuthority bool) error {
	if time.Until(list.ThisUpdate) > clockSkew {
		return errors.New("it is dated in the future")
	}
	for _, extension := range list.Extensions {
		switch id := extension.Id.String(); {
		case id == deltaIndicator:
			return errors.New("it is a delta CRL, which lists only changes")
		case id == issuingDistributionPoint:
			if err := checkDistributionPoint(extension.Value, url, forAuthority); err != nil {
				return err
			}
		case extension.Critical:
			return fmt.Errorf("it has the unknown critical extension %s", id)
		}
	}
	for _, entry := range list.RevokedCertificateEntries {
		for _, extension := range entry.Extensions {
			if extension.Critical {
				return fmt.Errorf("an entry has the unknown critical extension %s", extension.Id)
			}
		}
	}
	return nil
}

type distributionPoint struct {
	Name struct {
		Full     []asn1.RawValue `asn1:"optional,tag:0"`
		Relative asn1.RawValue   `asn1:"optional,tag:1"`
	} `asn1:"optional,tag:0"`
	OnlyUsers       bool          `asn1:"optional,tag:1"`
	OnlyAuthorities bool          `asn1:"optional,tag:2"`
	OnlyReasons     asn1.RawValue `asn1:"optional,tag:3"`
	Indirect        bool          `asn1:"optional,tag:4"`
	OnlyAttributes  bool          `asn1:"optional,tag:5"`
}

func checkDistributionPoint(der []byte, url string, forAuthority bool) error {
	const uriTag = 6
	var point distributionPoint
	if _, err := asn1.Unmarshal(der, &point); err != nil {
		return fmt.Errorf("its issuingDistributionPoint: %w", err)
	}
	named := point.Name.Full != nil || point.Name.Relative.FullBytes != nil
	isURL := func(name asn1.RawValue) bool { return name.Tag == uriTag && string(name.Bytes) == url }
	switch {
	case named && !slices.ContainsFunc(point.Name.Full, isURL):
		return errors.New("it was issued for another location")
	case point.OnlyUsers && forAuthority, point.OnlyAuthorities && !forAuthority, point.OnlyAttributes:
		return errors.New("it covers another kind of certificate")
	case point.OnlyReasons.FullBytes != nil, point.Indirect:
		return errors.New("it is indirect, or covers only some reasons")
	}
	return nil
}
