// Probe prints what Calm has done to its threads.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gozk/gozk/internal/sysmon"
)

func main() {
	const threads, slack = 40, 50_000
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, slack, 0); errno != 0 {
		panic(errno)
	}
	sysmon.Calm()
	var held, holders sync.WaitGroup
	held.Add(threads)
	for range threads {
		holders.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			if got, _, _ := unix.RawSyscall(unix.SYS_PRCTL, unix.PR_GET_TIMERSLACK, 0, 0); got != slack {
				fmt.Println("a goroutine runs with a slack of", got)
			}
			held.Done()
			held.Wait()
		})
	}
	holders.Wait()
	fmt.Println("processors:", runtime.GOMAXPROCS(0))
	// Reading another thread's slack takes a privilege. But Go ends a program
	// whose threads answer differently, and prints the odd answer.
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_GET_TIMERSLACK, 0, 0)
}
