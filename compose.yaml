# cp .env.example .env, fill it in, then: docker compose up -d --build --scale worker=3
name: reviewfleet

x-reviewfleet: &reviewfleet
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    redis:
      condition: service_healthy

x-redis-url: &redis-url redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

services:
  redis:
    image: redis:8
    command: [redis-server, /etc/redis/redis.conf, --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:${REDIS_HOST_PORT:-6379}:6379"]
    volumes:
      - ./deploy/redis.conf:/etc/redis/redis.conf:ro
      - redis:/data
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      # Without -e, a refused login or a Redis that is still loading exits 0.
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      timeout: 3s
      start_period: 2m

  worker:
    <<: *reviewfleet
    command: [reviewfleet, worker, --concurrency, "${WORKER_CONCURRENCY:-256}"]
    env_file:
      - path: .env # The model and the providers' keys, under whatever names the configuration uses.
        required: false
    environment:
      REVIEWFLEET_REDIS_URL: *redis-url
      FLOWER_BASIC_AUTH: "" # In .env too, but not a worker's business.
      REVIEWFLEET_API_TOKEN: ""
    volumes:
      # A folder, so that reviewfleet.yml is optional, and its policy and modules come with it.
      - ${WORKER_CONFIG_DIR:-./deploy/config}:/config:ro
    # Above the worker's `grace` of 20 s, so that it hands its jobs back before it is killed.
    stop_grace_period: 35s
    healthcheck:
      test: [CMD, reviewfleet, health, --worker]
      interval: 30s
      timeout: 15s
      start_period: 1m

  flower:
    <<: *reviewfleet
    command: [reviewfleet, flower, --address, 0.0.0.0, --port, "5555"]
    environment:
      REVIEWFLEET_REDIS_URL: *redis-url
      FLOWER_BASIC_AUTH: ${FLOWER_BASIC_AUTH:?set it in .env, as USER:PASSWORD}
    ports: ["127.0.0.1:${FLOWER_HOST_PORT:-5555}:5555"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:5555/healthcheck', timeout=5)
      interval: 30s
      timeout: 10s
      start_period: 1m

  api:
    <<: *reviewfleet
    profiles: [api] # Off unless asked for: it refuses to start without one of the two settings below.
    command: [reviewfleet, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      REVIEWFLEET_REDIS_URL: *redis-url
      REVIEWFLEET_API_TOKEN: ${REVIEWFLEET_API_TOKEN:-}
      REVIEWFLEET_TRUST_NETWORK: ${REVIEWFLEET_TRUST_NETWORK:-false}
      REVIEWFLEET_UPSTREAM: ${REVIEWFLEET_UPSTREAM:-}
      REVIEWFLEET_CALLERS: ${REVIEWFLEET_CALLERS:-detect}
    ports: ["127.0.0.1:${API_HOST_PORT:-8000}:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/health', timeout=5)
      interval: 30s
      timeout: 10s
      start_period: 1m

  watch:
    <<: *reviewfleet
    profiles: [watch] # Off unless asked for: it refuses to start without entries under `watch:`.
    command: [reviewfleet, watch]
    env_file:
      - path: .env.watch # The Apprise URLs and the portals' keys, which are not a worker's business.
        required: false
    environment:
      REVIEWFLEET_REDIS_URL: *redis-url
      REVIEWFLEET_HOME: /state
    volumes:
      - ${WORKER_CONFIG_DIR:-./deploy/config}:/config:ro
      - watch:/state # The pulled files, the history and the pages.
    stop_grace_period: 25s # A run gets 15 s to pause its batch.
    healthcheck:
      test: [CMD, reviewfleet, health]
      interval: 30s
      timeout: 15s
      start_period: 1m

volumes:
  redis:
  watch:
