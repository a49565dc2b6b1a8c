//go:build race

package sim_test

// A run has one goroutine, so the race detector has little to find in many.
const defaultSeeds = 20
