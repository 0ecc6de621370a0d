# A cluster on one Docker host. See docs/deploy.md.
name: vivarium

x-environment: &environment
  VIVARIUM_CONFIG: /etc/vivarium/vivarium.toml
  VIVARIUM_BUS: nats://vivarium:${NATS_PASSWORD:?set it in .env}@nats:4222?monitor=nats:8222
  VIVARIUM_ADMIN_TOKEN: ${VIVARIUM_ADMIN_TOKEN:?set it in .env}
  VIVARIUM_METRICS_TOKEN:

x-store: &store
  # The network between the containers does not leave this machine.
  VIVARIUM_STORE: postgres://vivarium:${POSTGRES_PASSWORD:?set it in .env}@postgres/vivarium?sslmode=disable

x-node: &node
  image: vivarium
  # The login service builds it.
  pull_policy: never
  restart: unless-stopped
  # A scene host may take a minute to move its rooms.
  stop_grace_period: 75s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["./compose.toml:/etc/vivarium/vivarium.toml:ro"]
  depends_on:
    nats: { condition: service_healthy }
    postgres: { condition: service_healthy }

services:
  login:
    <<: *node
    build: { context: ../.., dockerfile: tools/deploy/Dockerfile }
    environment: { <<: [*environment, *store], VIVARIUM_ROLE: login, VIVARIUM_DOMAIN: null }
    ports: ["${BIND:-127.0.0.1}:${PORT:-7700}:7700"]

  center:
    <<: *node
    environment: { <<: [*environment, *store], VIVARIUM_ROLE: center }
    deploy: { replicas: 2 }

  scene:
    <<: *node
    environment: { <<: [*environment, *store], VIVARIUM_ROLE: scene }
    deploy: { replicas: 2 }

  bots:
    <<: *node
    environment: { <<: [*environment, *store], VIVARIUM_ROLE: bots }
    # The editor's sandbox cannot start under Docker's defaults. To allow it:
    # security_opt: ["no-new-privileges:true", seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

  # Tickets name a gate's own ports, so each has the same numbers inside and out.
  gate-1:
    <<: *node
    environment: { <<: *environment, VIVARIUM_ROLE: gate, VIVARIUM_HTTP: "0.0.0.0:7710" }
    ports: ["${BIND:-127.0.0.1}:7710:7710", "${BIND:-127.0.0.1}:7710-7711:7710-7711/udp"]

  gate-2:
    <<: *node
    environment: { <<: *environment, VIVARIUM_ROLE: gate, VIVARIUM_HTTP: "0.0.0.0:7720" }
    ports: ["${BIND:-127.0.0.1}:7720:7720", "${BIND:-127.0.0.1}:7720-7721:7720-7721/udp"]

  nats:
    image: nats:2.11-alpine
    restart: unless-stopped
    command:
      [nats-server, --config, /etc/nats/vivarium.conf, --jetstream, --store_dir, /data, --http_port, "8222",
       --user, vivarium, --pass, "${NATS_PASSWORD}"]
    volumes: ["nats:/data", "./nats.conf:/etc/nats/vivarium.conf:ro"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      retries: 30

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -N, "200"]
    environment: { POSTGRES_USER: vivarium, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}" }
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP: the server that the image starts to make the database answers on the Unix socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, vivarium]
      interval: 2s
      retries: 30

volumes:
  nats:
  postgres:
