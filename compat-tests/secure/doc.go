// Package secure tests TLS, SASL and ACLs on real server processes. With the
// interop tag it also needs Java, openssl and MIT Kerberos.
package secure
