package sysmon

import (
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	slack = time.Millisecond
	// With more processors than this, the monitor is in nobody's way.
	fewProcessors = 8
	// So many threads may be blocked at once, on the disk or on signals.
	blockedThreads = 5
)

// Calm lets the kernel wake the monitor up to a millisecond late. Call it first
// thing. It does nothing in a program that is linked with C.
//
// A thread can set only its own slack, and the monitor runs no goroutine. So every
// thread is given it, and those that do run goroutines then go back.
func Calm() {
	usual, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	processors := runtime.GOMAXPROCS(0)
	if err != nil || time.Duration(usual) >= slack || processors > fewProcessors {
		return
	}
	// With one processor no thread is out looking for work, where it could be missed.
	runtime.GOMAXPROCS(1)
	defer restoreProcessors(processors)
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(slack), 0); errno != 0 {
		return
	}
	// A thread that the monitor started would inherit its slack, so leave it no need to.
	threads, _ := runtime.ThreadCreateProfile(nil)
	onThreads(max(threads, processors+blockedThreads), func() {
		_, _, _ = unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(usual), 0)
	})
}

// restoreProcessors prefers the default, which follows changes to a container's limit.
func restoreProcessors(count int) {
	if runtime.SetDefaultGOMAXPROCS(); runtime.GOMAXPROCS(0) != count {
		runtime.GOMAXPROCS(count)
	}
}

// onThreads calls f on so many threads, by holding them all at once.
func onThreads(count int, f func()) {
	var held, holders sync.WaitGroup
	held.Add(count)
	for range count {
		holders.Go(func() {
			f() // the first lock starts a thread that starts others
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			f()
			held.Done()
			held.Wait()
		})
	}
	holders.Wait()
}
