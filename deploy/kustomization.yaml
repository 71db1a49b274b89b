# kubectl apply -k deploy
# Here and not in kubernetes/, because Kustomize reads no file above its own folder, and redis.conf is shared.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: reviewfleet
resources:
  - kubernetes/redis.yaml
  - kubernetes/worker.yaml
  - kubernetes/flower.yaml
  - kubernetes/scaling.yaml
  # - kubernetes/watch.yaml # Once reviewfleet.yml has entries under `watch:`.
configMapGenerator:
  - name: redis-config
    files: [redis.conf]
images:
  - name: reviewfleet
    newName: reviewfleet # Where you pushed the image.
    newTag: 0.1.0
