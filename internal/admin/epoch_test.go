package admin

import (
	"testing"

	"github.com/gozk/gozk/quorum/membership"
)

func TestNoTwoVotersRestoreIntoOneEpoch(t *testing.T) {
	members, err := membership.Parse([]byte("server.0=a:1:2\nserver.3=b:1:2\nserver.9=c:1:2\nserver.4=d:1:2:observer"))
	if err != nil {
		t.Fatal(err)
	}
	owners := map[int64]int64{}
	for _, id := range members.Voters() {
		for least := int64(1000); least < 1010; least++ {
			epoch := ownEpoch(least, members, id)
			if owner, taken := owners[epoch]; taken && owner != id || epoch < least {
				t.Errorf("from %d on, server %d chose epoch %d; the owners are %v", least, id, epoch, owners)
			}
			owners[epoch] = id
		}
	}
}
