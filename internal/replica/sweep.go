package replica

import (
	"github.com/gozk/gozk/protocol"
)

// sweepContainers deletes empty containers and expired TTL znodes.
func (c *Core) sweepContainers() {
	lead, cfg, now := c.lead, c.Config, c.Clock.Elapsed()
	if now-lead.sweptAt < cfg.ContainerCheckInterval || c.State.Tree.Zxid() < lead.sweptTo {
		return
	}
	perMinute := float64(cfg.ContainerMaxPerMinute)
	lead.sweepCredit = min(perMinute, lead.sweepCredit+perMinute*(now-lead.sweptAt).Minutes())
	lead.sweptAt = now
	if lead.sweepCredit < 1 {
		return
	}
	nowMs := c.Clock.UnixMilli()
	for _, path := range c.State.Tree.Expired(nowMs, cfg.ContainerMaxNeverUsed.Milliseconds(), int(lead.sweepCredit)) {
		if zxid, ok := c.node.NextZxid(); ok {
			c.order(nil, 0, nowMs, &Request{Op: protocol.OpDeleteContainer, Body: []byte(path)})
			lead.sweptTo = zxid
			lead.sweepCredit--
		}
	}
}
