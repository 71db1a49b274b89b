apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  # No replicas: KEDA sets them, and each apply would undo its work.
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      # Above the worker's `grace` of 20 s, so that it hands its jobs back before it is killed.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: reviewfleet
          command: [reviewfleet, worker, --concurrency, "256"]
          envFrom:
            - secretRef: {name: reviewfleet-models, optional: true}
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: reviewfleet, key: redis-password}
            - name: REVIEWFLEET_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis:6379/0
          # Not a liveness probe: it fails while Redis is down, which workers ride out.
          readinessProbe:
            exec:
              command: [reviewfleet, health, --worker]
            periodSeconds: 30
            timeoutSeconds: 15
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: reviewfleet-config, optional: true}
        - name: tmp
          emptyDir: {}
