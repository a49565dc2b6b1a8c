//go:build unix && !linux

package nodes

const mapPopulate = 0
