//go:build !unix

package server

func descriptorMetrics() []Metric { return nil }
