apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "gozk.labels" . | nindent 4 }}
spec:
  serviceName: {{ .Release.Name }}-peers
  replicas: {{ .Values.replicas }}
  ordinals: { start: 1 }
  # The first pod cannot be ready alone, so the others must not wait for it.
  podManagementPolicy: Parallel
  updateStrategy: { type: RollingUpdate }
  minReadySeconds: 10
  selector:
    matchLabels: {{- include "gozk.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "gozk.labels" . | nindent 8 }}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      {{- if .Values.onePerNode }}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{- include "gozk.labels" . | nindent 18 }}
      {{- end }}
      containers:
        - name: gozk
          image: {{ .Values.image | quote }}
          env:
            - name: ZOO_MY_ID
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']" }
            - { name: ZOO_SERVERS, value: {{ include "gozk.servers" . | trim | quote }} }
            - { name: ZOO_DATA_LOG_DIR, value: /data }
            # A new pod's own name may not resolve yet, or may give its old address.
            - { name: ZOO_LISTEN_ALLIPS_ENABLED, value: "true" }
            {{- range $name, $value := .Values.env }}
            - { name: {{ $name | quote }}, value: {{ $value | quote }} }
            {{- end }}
          ports:
            - { name: client, containerPort: 2181 }
            - { name: quorum, containerPort: 2888 }
            - { name: election, containerPort: 3888 }
            - { name: admin, containerPort: 8080 }
          readinessProbe:
            exec: { command: [gozk, container, --probe] }
            periodSeconds: 2
            timeoutSeconds: 5
          # These two pass without a quorum, which no restart would bring back.
          startupProbe:
            tcpSocket: { port: client }
            periodSeconds: 2
            failureThreshold: 900
          livenessProbe:
            tcpSocket: { port: client }
            periodSeconds: 10
            failureThreshold: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: conf, mountPath: /conf }
      volumes:
        - { name: conf, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.storage.size | quote }} }
