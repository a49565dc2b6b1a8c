package status

import (
	"encoding/json"
	"testing"

	"github.com/gozk/gozk/quorum/membership"
)

func TestOneServerIsNeverCountedForAnother(t *testing.T) {
	// The lines name no client port, so each address comes out as the seed's.
	config, err := membership.Parse([]byte("server.1=h:1:2\nserver.2=h:3:4\nserver.3=h:5:6"))
	if err != nil {
		t.Fatal(err)
	}
	seed := &Member{Address: "h:7", Role: "leader", granted: true, serverByte: 2, config: config}
	r := &Report{config: config}
	r.place([]*Member{seed}, seed)
	r.settle()
	r.judge()
	if ok, _ := r.CanStop(1); ok || r.Health != Degraded || !r.Members[1].Serving {
		t.Errorf("server 1 can stop: %v; %s", ok, r.Verdict)
	}
}

func FuzzAnySrvrCanBeShown(f *testing.F) {
	f.Add("Zookeeper version: 3.9.6-abc, built on x\nLatency min/avg/max: 0/NaN/1\nZxid: 0x1\nMode: leader\nNode count: 5\n")
	f.Fuzz(func(t *testing.T, text string) {
		var m Member
		m.readSrvr(text)
		if _, err := json.Marshal(m); err != nil || (m.Role == "") == (m.Problem == "") {
			t.Errorf("%+v, %v", m, err)
		}
	})
}
