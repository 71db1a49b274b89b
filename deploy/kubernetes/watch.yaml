apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: watch
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: watch
spec:
  # A second one would stand by. It needs the same volume, and so ReadWriteMany.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: watch}
  template:
    metadata:
      labels: {app: watch}
    spec:
      # A run gets 15 s to pause its batch.
      terminationGracePeriodSeconds: 25
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watch
          image: reviewfleet
          command: [reviewfleet, watch]
          envFrom:
            # The Apprise URLs and the portals' keys.
            - secretRef: {name: reviewfleet-watch, optional: true}
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: reviewfleet, key: redis-password}
            - name: REVIEWFLEET_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis:6379/0
            - name: REVIEWFLEET_HOME
              value: /state
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi} # A run holds its whole catalogue.
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: reviewfleet-config}
        - name: state
          persistentVolumeClaim: {claimName: watch}
        - name: tmp
          emptyDir: {}
