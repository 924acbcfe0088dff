# Needs POSTGRES_PASSWORD and REDIS_PASSWORD, of letters and digits, in .env: see docs/operating.md.
name: milieu

x-milieu: &milieu
  build: .
  init: true
  env_file: # Passes on every other setting, such as MILIEU_WEBHOOK_SECRET_*.
    - path: .env
      required: false
  environment:
    MILIEU_DATABASE_URL: postgresql://milieu:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/milieu
    MILIEU_REDIS_URL: redis://default:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    MILIEU_WEBHOOK_SECRET: ${MILIEU_WEBHOOK_SECRET:-}
    MILIEU_TIMEZONE: ${MILIEU_TIMEZONE:-}
    MILIEU_RESCORE_CRON: ${MILIEU_RESCORE_CRON:-}
    MILIEU_METRICS_HOST: 0.0.0.0
    MILIEU_METRICS_PORT: "9464"
  volumes:
    - vectors:/var/cache/milieu

x-running: &running
  <<: *milieu
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  healthcheck:
    test: [CMD, milieu, status]
    interval: 30s
    timeout: 20s
    start_period: 60s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 1gb
    command:
      - postgres
      - --max_connections=200
      - --shared_buffers=512MB
      - --work_mem=32MB
      - --max_wal_size=4GB
      - --random_page_cost=1.1
      # A failed statement, and an error's detail, would put answers into the log.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    environment:
      POSTGRES_USER: milieu
      POSTGRES_DB: milieu
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=milieu]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:8
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --save
      - ""
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    ports:
      - 127.0.0.1:6379:6379
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 60s

  migrate:
    <<: *milieu
    command: [migrate]
    depends_on:
      postgres:
        condition: service_healthy

  worker:
    <<: *running
    command: [worker]

  scheduler:
    <<: *running
    command: [scheduler]

  web:
    <<: *running
    command: [web, --host, 0.0.0.0, --port, "8420"]
    ports:
      - 127.0.0.1:8420:8420
    volumes:
      - vectors:/var/cache/milieu
      - web:/var/lib/milieu
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8420/login')"]
      interval: 30s
      start_period: 60s

volumes:
  web:
  postgres:
  redis:
  vectors:
