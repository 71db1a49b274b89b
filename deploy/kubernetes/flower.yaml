apiVersion: v1
kind: Service
metadata:
  name: flower
spec:
  selector: {app: flower}
  ports:
    - {name: http, port: 5555}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: flower
spec:
  replicas: 1
  selector:
    matchLabels: {app: flower}
  template:
    metadata:
      labels: {app: flower}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "5555"
    spec:
      automountServiceAccountToken: false
      # Kubernetes would set FLOWER_PORT=tcp://..., which Flower reads as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: flower
          image: reviewfleet
          command: [reviewfleet, flower, --address, 0.0.0.0, --port, "5555"]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: reviewfleet, key: redis-password}
            - name: REVIEWFLEET_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis:6379/0
            - name: FLOWER_BASIC_AUTH
              valueFrom:
                secretKeyRef: {name: reviewfleet, key: flower-login}
          ports:
            - {name: http, containerPort: 5555}
          readinessProbe:
            httpGet: {path: /healthcheck, port: http}
          livenessProbe:
            httpGet: {path: /healthcheck, port: http}
            initialDelaySeconds: 30
            timeoutSeconds: 10
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
