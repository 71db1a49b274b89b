# For one fleet, scraped from Flower's /metrics. Every Flower reports the whole fleet, hence max and not sum.
groups:
  - name: reviewfleet
    rules:
      - alert: ReviewfleetMetricsMissing
        expr: absent(reviewfleet_up)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Flower is not being scraped, so no other reviewfleet alert can fire.
      - alert: ReviewfleetRedisDown
        expr: max(reviewfleet_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Flower can't reach Redis.
      - alert: ReviewfleetNoWorkers
        expr: max(reviewfleet_workers) == 0 and max(reviewfleet_jobs{status="pending"}) + max(reviewfleet_jobs{status="running"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Jobs are waiting, and no worker is alive.
      - alert: ReviewfleetStalled
        expr: >-
          max(reviewfleet_queue_depth) > 0
          and max(increase(reviewfleet_jobs_finished_total[15m])) == 0
          and max(increase(reviewfleet_model_calls_total[15m])) == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Jobs are queued, but no job or model call has finished.
      - alert: ReviewfleetBreakerOpen
        # Not state="open": each trial call would restart the clock.
        expr: max by (name, kind) (reviewfleet_breaker_state{state="closed"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The breaker {{ $labels.name }} has not closed. See `reviewfleet breakers`."
      - alert: ReviewfleetModelRefused
        # A rejected key is no outage, so the model's breaker stays closed.
        expr: max by (name) (reviewfleet_model_refused) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }} refuses the workers' key or settings. See `reviewfleet breakers`."
      - alert: ReviewfleetBatchPaused
        expr: max by (cause) (reviewfleet_batches_paused{cause=~"setup|budget|silence"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} batches are paused ({{ $labels.cause }}). See `reviewfleet batches`."
      - alert: ReviewfleetJobsParked
        expr: max by (name) (reviewfleet_breaker_parked_jobs) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} records are waiting for the breaker {{ $labels.name }}."
      - alert: ReviewfleetJobsFailing
        expr: >-
          max(increase(reviewfleet_jobs_finished_total{status="failed"}[15m])) >= 5
          and max(increase(reviewfleet_jobs_finished_total{status="failed"}[15m]))
          > max(increase(reviewfleet_jobs_finished_total{status="done"}[15m])) / 9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than a tenth of jobs are failing. See `reviewfleet jobs`.
      - alert: ReviewfleetUrgentJobsWaiting
        expr: max by (queue) (reviewfleet_queue_depth{lane="urgent"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Single records are waiting for a free worker on {{ $labels.queue }}."
