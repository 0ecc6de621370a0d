# From the root of the checkout: docker build --file tools/deploy/Dockerfile --tag vivarium .

# This image has the C and C++ compilers that SQLite and Luau need. The next one has libstdc++.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/source/target,sharing=locked \
    cargo build --release --locked --package vivarium --bin vivarium \
    && install --strip target/release/vivarium /vivarium

# Node.js, componentize-qjs and bubblewrap are for the editor's builds. tini reaps what a killed build leaves.
FROM node:22-bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl tini \
    && npm install --global componentize-qjs@0.5.0 \
    && rm -rf /var/lib/apt/lists/* /root/.npm \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/vivarium vivarium
COPY --from=build /vivarium /usr/local/bin/vivarium

USER 10001:10001
WORKDIR /var/lib/vivarium
VOLUME /var/lib/vivarium
ENV VIVARIUM_DATA=/var/lib/vivarium VIVARIUM_HTTP=0.0.0.0:7700
# HTTPS, QUIC and netcode. The health check may use plain HTTP on the first.
EXPOSE 7700/tcp 7700-7701/udp
HEALTHCHECK --interval=10s --start-period=30s CMD curl --fail --silent "http://127.0.0.1:${VIVARIUM_HTTP##*:}/readyz"
ENTRYPOINT ["tini", "--", "vivarium"]
CMD ["serve"]
