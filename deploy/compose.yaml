# Three servers on one machine: docker compose -f deploy/compose.yaml up --wait
name: gozk

x-server: &server
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped

x-environment: &environment
  ZOO_SERVERS: server.1=zk1:2888:3888;2181 server.2=zk2:2888:3888;2181 server.3=zk3:2888:3888;2181
  ZOO_DATA_LOG_DIR: /data
  ZOO_AUTOPURGE_PURGEINTERVAL: "1"

services:
  zk1:
    <<: *server
    environment: { <<: *environment, ZOO_MY_ID: "1" }
    ports: ["127.0.0.1:2181:2181"]
    volumes: ["zk1:/data"]
  zk2:
    <<: *server
    environment: { <<: *environment, ZOO_MY_ID: "2" }
    ports: ["127.0.0.1:2182:2181"]
    volumes: ["zk2:/data"]
  zk3:
    <<: *server
    environment: { <<: *environment, ZOO_MY_ID: "3" }
    ports: ["127.0.0.1:2183:2181"]
    volumes: ["zk3:/data"]

volumes:
  zk1:
  zk2:
  zk3:
