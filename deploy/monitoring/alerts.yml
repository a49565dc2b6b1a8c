# Prometheus alert rules. They expect one ensemble for each job, with a name
# that contains "zookeeper" or "gozk".
groups:
  - name: gozk
    rules:
      - alert: ZooKeeperServerDown
        expr: up{job=~".*(zookeeper|gozk).*"} == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} cannot be scraped." }
      - alert: ZooKeeperNotServing
        expr: gozk_mode{mode="down"} + ignoring (mode) gozk_mode{mode="read-only"} > 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} runs, but is not part of a quorum." }
      - alert: ZooKeeperNoLeader
        expr: sum by (job) (gozk_mode{mode=~"leader|standalone"}) < 1
        for: 30s
        labels: { severity: critical }
        annotations: { summary: "No gozk server of {{ $labels.job }} leads. Ignore this while an Apache member does." }
      - alert: ZooKeeperFollowerMissing
        expr: quorum_size - 1 - (synced_followers - synced_non_voting_followers) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "{{ $value }} voters do not follow {{ $labels.instance }}." }
      - alert: ZooKeeperFrequentElections
        expr: increase(election_time_count[15m]) > 3
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} keeps losing its leader." }
      - alert: ZooKeeperDigestMismatch
        expr: increase(digest_mismatches_count[15m]) > 0
        for: 0m
        labels: { severity: critical }
        annotations: { summary: "The tree of {{ $labels.instance }} differed from its leader's." }
      - alert: ZooKeeperSlowWrites
        expr: histogram_quantile(0.99, sum by (job, instance, le) (rate(gozk_request_duration_seconds_bucket{kind="write"}[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "One write in 100 takes over 250 ms on {{ $labels.instance }}." }
      - alert: ZooKeeperSlowDisk
        expr: histogram_quantile(0.99, rate(gozk_fsync_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "One sync in 100 takes over 100 ms on {{ $labels.instance }}." }
      - alert: ZooKeeperRefusingConnections
        expr: increase(connection_rejected[5m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} is at maxClientCnxns or maxCnxns." }
      - alert: ZooKeeperFewDescriptorsLeft
        expr: open_file_descriptor_count / max_file_descriptor_count > 0.8
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} has used 80% of its file descriptors." }
