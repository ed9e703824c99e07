apiVersion: apps/v1
kind: Deployment
metadata:
  name: snolink-listen
spec:
  replicas: 2 # a sender that loses one connects to the other
  selector:
    matchLabels: {app.kubernetes.io/name: snolink-listen}
  template:
    metadata:
      labels: {app.kubernetes.io/name: snolink-listen}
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
        - name: listen
          image: agent
          args: [listen]
          env:
            - {name: SNOLINK_CONFIG, value: /etc/snolink/snolink.toml}
          ports:
            - {name: metrics, containerPort: 9464}
            - {name: mllp, containerPort: 2575}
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
            - {name: secrets, mountPath: /etc/snolink-listen, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: snolink-listen}}
        - {name: kafka, secret: {secretName: snolink-kafka}}
        - {name: secrets, secret: {secretName: snolink-listen}}
        - {name: tmp, emptyDir: {}}
---
# For an interface engine outside the cluster, add `type: LoadBalancer` with an address inside the hospital.
apiVersion: v1
kind: Service
metadata:
  name: snolink-listen
spec:
  selector: {app.kubernetes.io/name: snolink-listen}
  ports:
    - {name: mllp, port: 2575, targetPort: mllp}
