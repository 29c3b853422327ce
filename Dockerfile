FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOBIN=/out go install -trimpath ./cmd/...

# cepd needs glibc to load the local ClickHouse, and the health check needs curl.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home cepd \
    && install -d -o cepd -g cepd -m 0700 /data \
    && install -d -o cepd -g cepd /users/nats /users/clickhouse
COPY --from=build /out/ /usr/local/bin/
COPY docker/cepd-compose /usr/local/bin/
USER cepd
WORKDIR /data
VOLUME /data
# These listen beyond the container's loopback, so every client needs a token.
ENV CEPD_DATA=/data CEPD_HTTP=0.0.0.0:8470 CEPD_NATS_LISTEN=0.0.0.0:4222
EXPOSE 4222 8470
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s CMD ["curl", "-fsS", "http://127.0.0.1:8470/readyz"]
ENTRYPOINT ["cepd"]
CMD ["serve"]
