package nodes

import "golang.org/x/sys/unix"

// Faulting a block in at once is cheaper than page by page.
const mapPopulate = unix.MAP_POPULATE
