// Package monitoring checks the HTTP ports with their real readers. Its tests
// need the interop build tag.
package monitoring
