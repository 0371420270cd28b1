# The scaled mode on one host. docs/operations.md says what to put in deploy/.env.
name: skillyard

x-skillyard: &skillyard
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    SKILLYARD_DATABASE_URL: postgresql://skillyard:${POSTGRES_PASSWORD:?}@postgres/skillyard
    SKILLYARD_REDIS_URL: redis://redis:6379/0
    SKILLYARD_SECRET_KEY: ${SKILLYARD_SECRET_KEY:?}
    SKILLYARD_ENCRYPTION_KEYS: ${SKILLYARD_ENCRYPTION_KEYS:?}
    SKILLYARD_PUBLIC_URL: ${SKILLYARD_PUBLIC_URL:-http://localhost:8000}
    SKILLYARD_EGRESS_ALLOW: ${SKILLYARD_EGRESS_ALLOW:-}
    # The port is published on loopback alone, so only a proxy on this host can send these headers.
    # With "*" the first address of X-Forwarded-For is believed, so the proxy must replace it, not add to it.
    FORWARDED_ALLOW_IPS: "*"
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  init: true
  restart: unless-stopped
  stop_grace_period: 60s

services:
  web:
    <<: *skillyard
    command: [serve, --only, web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["web:/data"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s
  worker:
    <<: *skillyard
    command: [serve, --only, worker]
  scheduler:
    <<: *skillyard
    command: [serve, --only, scheduler]
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: skillyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, skillyard]
      interval: 3s
      retries: 20
    restart: unless-stopped
  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    restart: unless-stopped

volumes:
  web:
  postgres:
