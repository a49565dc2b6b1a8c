package admin

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/gozk/gozk/datatree"
	"github.com/gozk/gozk/internal/auth"
	"github.com/gozk/gozk/protocol"
)

// An access says who may make a request. No page of another origin may make any.
type access int

const (
	// anyone may see health and totals.
	anyone access = iota
	// insiders are operators, and whoever is on this machine.
	insiders
	// readers are operators who may read every znode. An operator has proved that
	// it is the superuser, or has all rights on "/" by name.
	readers
	// owners are operators who have all rights on every znode.
	owners
)

// A refusal is an HTTP status and its cause.
type refusal struct {
	status int
	cause  string
}

// admit returns the identities that the request proves. Credentials come only
// in a header that a browser never adds by itself, so no page can borrow them.
func (s *service) admit(r *http.Request, needs access) (who []protocol.Identity, _ *refusal) {
	if fromOtherOrigin(r) {
		return nil, &refusal{http.StatusForbidden, "a page of another origin made this request"}
	}
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch scheme {
	case "digest":
		var err error
		if who, err = auth.Authenticate(s.Config, nil, scheme, []byte(credential)); err != nil {
			return nil, &refusal{http.StatusUnauthorized, err.Error()}
		}
	case "x509":
		subject, ok := certificateSubject(r)
		if !ok {
			return nil, &refusal{http.StatusUnauthorized, "no client certificate came; the server asks for one only with admin.needClientAuth"}
		}
		who = auth.CertificateIdentities(s.Config, subject)
	}
	switch {
	case needs == anyone && !mayBeRebound(r), needs == insiders && isLocal(r):
		return who, nil
	case who != nil && s.isOperator(who):
		return who, s.checkEveryZnode(needs, who)
	case needs == anyone:
		return nil, &refusal{http.StatusUnauthorized, "a browser must use an IP address or localhost, or give credentials"}
	case who == nil && needs == insiders:
		return nil, &refusal{http.StatusUnauthorized, "ask on localhost, or send the header 'Authorization: digest user:password'"}
	case who == nil:
		return nil, &refusal{http.StatusUnauthorized, "send the header 'Authorization: digest user:password'"}
	default:
		s.Log.Warn().Str("client", r.RemoteAddr).Str("url", r.URL.Path).Msg("refusing HTTP credentials")
		return nil, &refusal{http.StatusForbidden, "the credentials are not the superuser's, nor given all rights by the ACL of /"}
	}
}

// open guards what anyone may see.
func (s *service) open(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, refused := s.admit(r, anyone); refused != nil {
			http.Error(w, refused.cause, refused.status)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// isOperator ignores world:anyone and skipACL, since any password makes a digest identity.
func (s *service) isOperator(who []protocol.Identity) bool {
	var acl []protocol.ACL
	s.Hub.View(func(tree *datatree.Tree) {
		root, _ := tree.Find([]byte("/"))
		acl = root.ACL()
	})
	var rights protocol.Perms
	for _, identity := range who {
		if identity.Scheme == "super" {
			return true
		}
		for _, entry := range acl {
			if entry.Scheme == identity.Scheme && subtle.ConstantTimeCompare([]byte(entry.ID), []byte(identity.ID)) == 1 {
				rights |= entry.Perms
			}
		}
	}
	return rights&protocol.PermAll == protocol.PermAll
}

// checkEveryZnode keeps a whole-tree command within the ACLs. By default anyone
// may change the ACL of "/", and so become an operator.
func (s *service) checkEveryZnode(needs access, who []protocol.Identity) (refused *refusal) {
	if perms := map[access]protocol.Perms{readers: protocol.PermRead, owners: protocol.PermAll}[needs]; perms != 0 {
		s.Hub.View(func(tree *datatree.Tree) {
			if !tree.AllowsEverywhere(perms, who) {
				refused = &refusal{http.StatusForbidden, "some znode's ACL denies these credentials; use the superuser's"}
			}
		})
	}
	return refused
}

func fromOtherOrigin(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	return slices.ContainsFunc([]string{r.Header.Get("Origin"), r.Referer()}, func(page string) bool {
		parsed, err := url.Parse(page)
		return page != "" && (err != nil || parsed.Host != r.Host)
	})
}

// isLocal looks at the name too: a page whose own name was rebound to 127.0.0.1
// also connects from there, and so does a proxy.
func isLocal(r *http.Request) bool {
	proxied := slices.ContainsFunc([]string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-Ip"},
		func(name string) bool { return r.Header.Get(name) != "" })
	return !proxied && source(r).IsLoopback() && (hostName(r) == "localhost" || net.ParseIP(hostName(r)).IsLoopback())
}

// mayBeRebound reports a browser that came by a name, which anyone's DNS can
// point here. Probes and scrapers come by any name.
func mayBeRebound(r *http.Request) bool {
	browser := strings.HasPrefix(r.UserAgent(), "Mozilla/") || r.Referer() != "" || r.Header.Get("Origin") != ""
	return browser && hostName(r) != "localhost" && net.ParseIP(hostName(r)) == nil
}

func hostName(r *http.Request) string { return (&url.URL{Host: r.Host}).Hostname() }

func source(r *http.Request) netip.Addr {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	return remote.Addr().Unmap()
}
