# An image built from deploy/Dockerfile.
image: gozk:latest
# Set this at the first install. Do not change it on an ensemble that holds data.
replicas: 3
storage:
  size: 8Gi
  className: ""
resources:
  requests: { cpu: 100m, memory: 256Mi }
# Turn this off on a cluster with fewer nodes than replicas.
onePerNode: true
clusterDomain: cluster.local
# More variables, such as ZOO_CFG_EXTRA and JVMFLAGS.
env:
  ZOO_INIT_LIMIT: "10"
  ZOO_SYNC_LIMIT: "5"
  ZOO_AUTOPURGE_PURGEINTERVAL: "1"
