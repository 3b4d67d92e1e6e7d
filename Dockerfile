# docker build --build-arg PG_MAJOR=18 -t gpustr .
# docker run --gpus all -e POSTGRES_PASSWORD=... gpustr
ARG PG_MAJOR=18

FROM nvidia/cuda:13.0.0-devel-ubuntu22.04 AS cuda

FROM postgres:$PG_MAJOR-bookworm AS build
COPY --from=cuda /usr/local/cuda/ /usr/local/cuda/
RUN apt-get update && \
    apt-get install -y --no-install-recommends build-essential libicu-dev "postgresql-server-dev-$PG_MAJOR"
COPY . /gpustr
RUN make -C /gpustr -j"$(nproc)" && make -C /gpustr install DESTDIR=/installed

# The CUDA runtime is linked in, and the container runtime brings the driver.
FROM postgres:$PG_MAJOR-bookworm
COPY --from=build /installed/ /
ENV NVIDIA_DRIVER_CAPABILITIES=compute
CMD ["postgres", "-c", "session_preload_libraries=gpustr"]
