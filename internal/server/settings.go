package server

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/gozk/gozk/internal/storage"
	"github.com/gozk/gozk/internal/version"
)

// A Field is one named value of a listing.
type Field struct {
	Name  string
	Value any
}

// Environment describes the build and the machine.
func Environment() []Field {
	host, _ := os.Hostname()
	return []Field{
		{"zookeeper.version", version.Long()}, {"host.name", host},
		{"go.version", runtime.Version()}, {"os.name", runtime.GOOS}, {"os.arch", runtime.GOARCH},
	}
}

// Settings returns the lines of conf that every server has.
func (s *Server) Settings() []Field {
	cfg := s.Config
	plain, secure := s.ports()
	snapshots, logs := s.Replica.DiskUse()
	shortest, longest := cfg.SessionTimeouts()
	return []Field{
		{"clientPort", plain}, {"secureClientPort", secure},
		{"dataDir", versionDir(cfg.DataDir)}, {"dataDirSize", snapshots},
		{"dataLogDir", versionDir(cfg.DataLogDir)}, {"dataLogSize", logs},
		{"tickTime", cfg.Tick.Milliseconds()}, {"maxClientCnxns", cfg.MaxClientCnxns},
		{"minSessionTimeout", shortest.Milliseconds()}, {"maxSessionTimeout", longest.Milliseconds()},
		{"clientPortListenBacklog", -1}, // the system's default
		{"serverId", cfg.ServerID},
	}
}

func versionDir(dir string) string {
	absolute, _ := filepath.Abs(filepath.Join(dir, storage.VersionDir))
	return absolute
}

func (s *Server) ensembleSettings(r *Report) []Field {
	const fastLeaderElection = 3
	fields := []Field{{"initLimit", s.Config.InitLimit}, {"syncLimit", s.Config.SyncLimit}, {"electionAlg", fastLeaderElection}}
	if self, ok := r.Members.Server(r.ID); ok && len(self.Addresses) > 0 {
		peerType := 0
		if self.Observer {
			peerType = 1
		}
		fields = append(fields, Field{"electionPort", self.Addresses[0].ElectionPort},
			Field{"quorumPort", self.Addresses[0].QuorumPort}, Field{"peerType", peerType})
	}
	return fields
}
