apiVersion: v2
name: gozk
description: A ZooKeeper ensemble of gozk servers
version: 0.1.0
# A server's id is its pod-index label.
kubeVersion: ">=1.28.0-0"
