{{- define "gozk.labels" -}}
app.kubernetes.io/name: gozk
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gozk.servers" -}}
{{- $name := .Release.Name }}
{{- range $id := untilStep 1 (int (add1 .Values.replicas)) 1 -}}
server.{{ $id }}={{ $name }}-{{ $id }}.{{ $name }}-peers.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}:2888:3888;2181{{ " " }}
{{- end }}
{{- end }}
