# From the root of the repository: docker build --file deploy/Dockerfile --tag recant .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --features kafka,postgres --bin recant

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libssl3 tzdata zlib1g \
    && rm -r /var/lib/apt/lists/* \
    && install --directory --owner 10001 --group 10001 /var/lib/recant
COPY --from=build /source/target/release/recant /usr/local/bin/
USER 10001:10001
VOLUME /var/lib/recant
EXPOSE 50051 9464
# It refuses to start until it is also given TLS and tokens, or --insecure.
ENTRYPOINT ["recant", "serve", "--state=/var/lib/recant", "--listen=0.0.0.0:50051", "--metrics=0.0.0.0:9464"]
