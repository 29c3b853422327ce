# NATS, ClickHouse and cepd on one machine, reachable from its loopback only.
# Passwords are made at the first start. See docs/docker.md.
name: cepd

services:
  # Writes the servers' user lists, then exits. It also runs `cepd creds`.
  creds:
    build: .
    entrypoint: [cepd-compose, creds]
    command: [list]
    network_mode: none
    healthcheck:
      disable: true
    volumes:
      - cepd-data:/data
      - nats-users:/users/nats
      - clickhouse-users:/users/clickhouse

  nats:
    image: nats:2.15.3-alpine
    command: [--config, /etc/nats/users/nats.conf, --jetstream, --store_dir, /data, --http_port, "8222"]
    restart: unless-stopped
    ports:
      - 127.0.0.1:4222:4222
    volumes:
      - nats-data:/data
      - nats-users:/etc/nats/users:ro
    depends_on:
      creds:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
      interval: 5s
      timeout: 3s
      start_period: 60s

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    restart: unless-stopped
    environment:
      CLICKHOUSE_SKIP_USER_SETUP: "1"
    ports:
      - 127.0.0.1:8123:8123
      - 127.0.0.1:9000:9000
    volumes:
      - clickhouse-data:/var/lib/clickhouse
      - clickhouse-users:/etc/clickhouse-server/users.d:ro
    ulimits:
      nofile: 262144
    depends_on:
      creds:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      timeout: 3s
      start_period: 60s

  cepd:
    build: .
    entrypoint: [cepd-compose]
    command: [serve]
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      CEPD_NATS: nats://nats:4222
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - cepd-data:/data
    depends_on:
      nats:
        condition: service_healthy
      # Detection does not wait for the archive.
      clickhouse:
        condition: service_started
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8470/readyz"]
      interval: 5s
      timeout: 3s
      start_period: 60s

volumes:
  cepd-data:
  nats-data:
  nats-users:
  clickhouse-data:
  clickhouse-users:
