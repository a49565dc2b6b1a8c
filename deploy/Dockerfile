# From the repository's root: docker build -f deploy/Dockerfile -t gozk .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /gozk ./cmd/gozk

# Existing probes expect a shell and nc, and zkServer.sh needs bash.
FROM alpine:3
# Group 0 may write, for Bitnami's user 1001 and for OpenShift.
RUN apk add --no-cache bash \
 && adduser -D -H -u 1000 zookeeper \
 && install -d -o 1000 -g 0 -m 0775 /conf /data /datalog /logs
COPY --from=build /gozk /src/bin/zkServer.sh /usr/local/bin/
ENV ZOOCFGDIR=/conf ZOO_LOG_DIR=/logs
USER 1000:1000
VOLUME /data /datalog
EXPOSE 2181 2888 3888 8080
HEALTHCHECK --interval=5s --timeout=5s --start-period=1m CMD ["gozk", "container", "--probe"]
CMD ["gozk", "container"]
