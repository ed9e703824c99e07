apiVersion: apps/v1
kind: Deployment
metadata:
  name: snolink-deliver
spec:
  replicas: 1 # more share the topic's partitions
  selector:
    matchLabels: {app.kubernetes.io/name: snolink-deliver}
  template:
    metadata:
      labels: {app.kubernetes.io/name: snolink-deliver}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set SNOLINK_* variables
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: deliver
          image: agent
          args: [deliver]
          env:
            - {name: SNOLINK_CONFIG, value: /etc/snolink/snolink.toml}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/snolink, readOnly: true}
            - {name: kafka, mountPath: /etc/snolink-kafka, readOnly: true}
            - {name: secrets, mountPath: /etc/snolink-deliver, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: snolink-deliver}}
        - {name: kafka, secret: {secretName: snolink-kafka}}
        - {name: secrets, secret: {secretName: snolink-deliver}}
        - {name: tmp, emptyDir: {}}
