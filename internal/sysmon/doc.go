// Package sysmon keeps the Go runtime's monitor thread from crowding a server.
//
// The monitor preempts goroutines and takes processors from slow system calls. In a
// busy program it looks every 10 ms. But after each idle moment it looks every 20 µs,
// and a server that waits for its disk has hundreds of those a second. That makes a
// third of all context switches.
package sysmon
