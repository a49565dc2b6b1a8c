// Package config turns zoo.cfg, its dynamic file, myid and -D flags into one
// validated struct, and records membership changes in those files.
package config

import (
	"cmp"
	"time"

	"github.com/gozk/gozk/protocol"
	"github.com/gozk/gozk/quorum/membership"
)

// A Config is everything that a server needs in order to start.
type Config struct {
	Path     string    // of zoo.cfg; "" if there is no file
	Warnings []string  // about keys that do not do what they seem to
	Settings []Setting // for showing to an operator

	DataDir, DataLogDir string
	// ClientAddress is the host:port to listen on, or "" for none. An empty
	// host means all interfaces, and port 0 any free port.
	ClientAddress string

	Tick                                 time.Duration
	InitLimit, SyncLimit                 int           // in ticks
	MinSessionTimeout, MaxSessionTimeout time.Duration // 0 if unset; see SessionTimeouts
	MaxClientCnxns, MaxCnxns             int           // 0 for no limit
	MaxFrame                             int           // from a client
	MaxTxn                               int           // on disk and between servers

	ServerID            int64
	Members             *membership.Config // nil for a standalone server
	NextMembers         *membership.Config // proposed but not known to be committed, or nil
	StandaloneEnabled   bool
	ReconfigEnabled     bool
	MultiAddress        bool
	ListenOnAllIPs      bool
	LeaderServes        bool
	ReadOnlyMode        bool
	LocalSessions       bool
	LocalSessionUpgrade bool
	ObserverMasterPort  int // 0 for none

	FourLetterWords    []string // ["*"] allows all
	TTLEnabled         bool
	SkipACL            bool
	EnforceQuota       bool
	ForceSync          bool
	Digest             bool
	CloseSessionPaths  bool
	TrustEmptySnapshot bool
	SuperDigest        string
	Security
	HTTP HTTP

	SnapCount           int
	SnapSizeLimit       int64  // bytes of log; 0 for no limit
	PreAllocSize        int64  // bytes
	SnapshotCompression string // "", "gz" or "snappy"
	SnapRetainCount     int
	PurgeInterval       int // hours; -1 if the key is unset

	ContainerCheckInterval time.Duration
	ContainerMaxNeverUsed  time.Duration // 0 keeps never-used containers
	ContainerMaxPerMinute  int
}

// A Setting is one effective value and where it came from. Secrets are masked.
type Setting struct{ Key, Value, Source string }

const (
	kibibyte           = 1 << 10
	minSnapRetainCount = 3
)

// Default returns Apache's defaults, with no port and no directory. The two
// limits that Apache leaves unset have the values of its sample file.
func Default() *Config {
	return &Config{
		Security:               defaultSecurity(),
		HTTP:                   defaultHTTP(),
		Tick:                   3 * time.Second,
		InitLimit:              10,
		SyncLimit:              5,
		MaxClientCnxns:         60,
		MaxFrame:               protocol.DefaultMaxFrame,
		MaxTxn:                 2 * protocol.DefaultMaxFrame,
		ServerID:               1,
		StandaloneEnabled:      true,
		LeaderServes:           true,
		FourLetterWords:        []string{"srvr"},
		ForceSync:              true,
		Digest:                 true,
		CloseSessionPaths:      true,
		SnapCount:              100_000,
		SnapSizeLimit:          4 << 30,
		PreAllocSize:           64 << 20,
		SnapRetainCount:        minSnapRetainCount,
		PurgeInterval:          -1,
		ContainerCheckInterval: time.Minute,
		ContainerMaxPerMinute:  10_000,
	}
}

// SessionTimeouts returns the bounds on a session's timeout: 2 and 20 ticks
// unless they are set.
func (c *Config) SessionTimeouts() (shortest, longest time.Duration) {
	return cmp.Or(c.MinSessionTimeout, 2*c.Tick), cmp.Or(c.MaxSessionTimeout, 20*c.Tick)
}
