// Package apps runs real applications on three gozk processes, and kills the
// leader while they work. The interop tag runs Kafka and Dubbo; adding allapps
// runs Solr and Patroni too. It needs Linux, unshare, ip and Java.
package apps
