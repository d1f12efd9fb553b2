# Both programs in one image. From the root of the repository:
#   docker build --platform linux/amd64 --file deploy/Dockerfile --tag berth:0.1.0 .
ARG BUILD_IMAGE=mambaorg/micromamba:2
# The engine needs glibc 2.34 or later.
ARG RUN_IMAGE=debian:trixie-slim

FROM ${BUILD_IMAGE} AS build
USER root
ENV HOME=/root
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.cache --mount=type=cache,target=/root/go \
    ./dev bundle /opt/berth

FROM ${RUN_IMAGE}
COPY --from=build /opt/berth /opt/berth
ENV PATH=/opt/berth/bin:$PATH
USER 65532:65532
ENTRYPOINT ["berth-scheduler"]
