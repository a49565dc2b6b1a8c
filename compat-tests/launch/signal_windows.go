package launch

import "syscall"

// Windows has no such signals, and sending these reports so.
const pauseSignal, resumeSignal = syscall.Signal(-1), syscall.Signal(-1)
