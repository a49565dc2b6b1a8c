package config

import (
	"errors"
	"fmt"
)

// CheckArgs is Check for a server's arguments: none, a file, or
// port dataDir [tickTime [maxClientCnxns]].
func CheckArgs(args []string, getenv func(string) string) (*Config, error) {
	switch len(args) {
	case 0:
		return Check("", getenv)
	case 1:
		return Check(args[0], getenv)
	}
	l := newLoader("")
	names := []string{"clientPort", "dataDir", "tickTime", "maxClientCnxns"}
	if len(args) > len(names) {
		return l.Config, errors.New("expected a file, or port dataDir [tickTime [maxClientCnxns]]")
	}
	l.readFlags(getenv)
	l.MaxClientCnxns = 0 // this form has no limit unless it gives one
	for i, arg := range args {
		l.takeLine(entry{key: names[i], value: arg, source: fmt.Sprint("argument ", i+1)})
	}
	return l.Config, l.settle()
}
