package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ConfigFile returns the path of the member's zoo.cfg.
func (m *Member) ConfigFile() string { return filepath.Join(m.Dir, "zoo.cfg") }

// DataDir returns the member's dataDir, which holds myid and version-2.
func (m *Member) DataDir() string { return filepath.Join(m.Dir, "data") }

func (m *Member) logFile() string { return filepath.Join(m.Dir, "output.log") }

// ServerLine returns the member's "server.N=..." line, as zoo.cfg and reconfig take it.
func (m *Member) ServerLine() string {
	role := "participant"
	if m.Observer {
		role = "observer"
	}
	return fmt.Sprintf("server.%d=%s:%d:%s;%s", m.ID, loopback(m.Ports.Quorum), m.Ports.Election, role, m.Addr)
}

// Configure writes myid, and a zoo.cfg from Lines and the server lines of peers,
// which include the member itself. With no peers it is standalone. Start leaves
// these files alone, since a reconfig rewrites them.
func (m *Member) Configure(peers []*Member) error {
	lines := []string{
		"dataDir=" + filepath.ToSlash(m.DataDir()),
		"tickTime=2000", "initLimit=10", "syncLimit=5", "maxClientCnxns=0",
		"4lw.commands.whitelist=*", "admin.enableServer=false",
	}
	if len(peers) == 0 {
		lines = append(lines, "clientPortAddress="+host, fmt.Sprint("clientPort=", m.Ports.Client))
	}
	if m.Observer {
		lines = append(lines, "peerType=observer")
	}
	for _, peer := range peers {
		lines = append(lines, peer.ServerLine())
	}
	if err := m.writeID(); err != nil {
		return err
	}
	return os.WriteFile(m.ConfigFile(), []byte(strings.Join(append(lines, m.Lines...), "\n")+"\n"), 0o600)
}

func (m *Member) writeID() error {
	if err := os.MkdirAll(m.DataDir(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(m.DataDir(), "myid"), fmt.Appendln(nil, m.ID), 0o600)
}

// Wipe kills the member and deletes all of its data but myid.
func (m *Member) Wipe() error {
	m.Kill()
	if err := os.RemoveAll(m.DataDir()); err != nil {
		return err
	}
	return m.writeID()
}

// Log returns what all of the member's processes have printed, or why that
// cannot be read.
func (m *Member) Log() string {
	text, err := os.ReadFile(m.logFile())
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// explain adds the end of the log to err.
func (m *Member) explain(err error) error {
	log := m.Log()
	return fmt.Errorf("%v: %w; its log ends:\n%s", m, err, log[max(len(log)-3000, 0):])
}
