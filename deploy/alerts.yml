# Prometheus rules. They expect the workers' MILIEU_METRICS_PORT to be scraped under the job name `milieu`.
groups:
  - name: milieu
    rules:
      - alert: MilieuNoWorker
        expr: absent(up{job="milieu"} == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No worker is running, so answers wait in Redis.

      - alert: MilieuUnhealthy
        expr: max by (check) (milieu_health) == 2
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Unhealthy: {{ $labels.check }}. `milieu status` says more."

      - alert: MilieuWarning
        expr: max by (check) (milieu_health) == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Waiting for a person: {{ $labels.check }}. `milieu status` says more."
