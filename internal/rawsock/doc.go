// Package rawsock reads and writes a TCP socket without telling Go's scheduler.
//
// The calls never block: waiting is still the runtime's poller's job. But the
// scheduler treats any call that it is told of as one that may. It wakes a monitor
// thread, which then polls every few microseconds and hands the processor to
// another thread. On a busy server that is a tenth of the work.
//
// The monitor is also what preempts goroutines. After an idle moment it sleeps until
// the next timer or ordinary call, so a socket that stays busy makes one now and then.
package rawsock
