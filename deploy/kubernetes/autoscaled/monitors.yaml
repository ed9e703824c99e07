apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: snolink
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: snolink}
  podMetricsEndpoints:
    - port: metrics
      relabelings: [{targetLabel: job, replacement: snolink}]
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: snolink-triton
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: snolink-triton}
  podMetricsEndpoints:
    - port: metrics
      relabelings: [{targetLabel: job, replacement: triton}]
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: snolink-listen
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: snolink-listen}
  podMetricsEndpoints:
    - port: metrics
      relabelings: [{targetLabel: job, replacement: snolink-listen}]
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: snolink-deliver
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: snolink-deliver}
  podMetricsEndpoints:
    - port: metrics
      relabelings: [{targetLabel: job, replacement: snolink-deliver}]
