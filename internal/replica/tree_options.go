package replica

import (
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/gozk/gozk/datatree"
)

// TreeOptions returns those of this server's tree.
func (r *Replica) TreeOptions() datatree.Options { return r.core.treeOptions() }

func (c *Core) treeOptions() datatree.Options {
	cfg := c.Config
	// Every write over a soft quota is reported, and a busy client would flood the log.
	quotaLog := c.Log.Sample(&zerolog.BurstSampler{Burst: 10, Period: 10 * time.Second})
	return datatree.Options{
		TTLEnabled: cfg.TTLEnabled, SkipACL: cfg.SkipACL, EnforceQuota: cfg.EnforceQuota,
		NoDigest: !cfg.Digest, NoCloseSessionPaths: !cfg.CloseSessionPaths, MaxTxnBytes: cfg.MaxTxn,
		ExtraSchemes: cfg.ProvedSchemes(), NoDigestScheme: !slices.Contains(cfg.Schemes, "digest"),
		SoftQuota: func(path string) { quotaLog.Warn().Str("path", path).Msg("a soft quota is exceeded") },
	}
}
