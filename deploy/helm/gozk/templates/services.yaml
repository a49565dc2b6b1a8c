apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "gozk.labels" . | nindent 4 }}
spec:
  selector: {{- include "gozk.labels" . | nindent 4 }}
  ports:
    - { name: client, port: 2181 }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-peers
  labels: {{- include "gozk.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # No server is ready until the servers have found each other.
  publishNotReadyAddresses: true
  selector: {{- include "gozk.labels" . | nindent 4 }}
  ports:
    - { name: quorum, port: 2888 }
    - { name: election, port: 3888 }
