apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: redis
spec:
  secretTargetRef:
    - {parameter: password, name: reviewfleet, key: redis-password}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
spec:
  scaleTargetRef: {name: worker}
  # Never 0: it is workers that wake parked jobs, and parked jobs are not in the backlog.
  minReplicaCount: 1
  maxReplicaCount: 10
  advanced:
    scalingModifiers:
      # Running jobs count, or a fleet that had just emptied the queue would be scaled down while busy.
      # Parked ones don't: more workers can't mend a provider's outage.
      formula: waiting + running
      target: "256" # The worker's --concurrency.
      metricType: AverageValue
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 300
  # These are sorted sets, which the scaler counts as it does lists. Celery's own queue holds only a few
  # messages at a time. The address is in full because KEDA runs in another namespace.
  triggers:
    - name: waiting
      type: redis
      authenticationRef: {name: redis}
      metadata:
        address: redis.reviewfleet.svc.cluster.local:6379
        listName: rf:queued:reviewfleet
        listLength: "256"
    - name: running
      type: redis
      authenticationRef: {name: redis}
      metadata:
        address: redis.reviewfleet.svc.cluster.local:6379
        listName: rf:leases
        listLength: "256"
