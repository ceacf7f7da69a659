# docker build -f containers/Dockerfile -t survdescent .
# BASE is any Debian or Ubuntu image whose python3 is the version in .python-version, with its headers and venv.
ARG BASE=python:3.14-slim

# The compiler stays in this stage. It is for ecos and immutables, which have no wheel for this Python.
FROM ${BASE} AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends build-essential ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/survdescent

# The default build of torch includes its CUDA libraries, and runs without a GPU too. For another, name it in
# CUDA_BUILD (such as cu126), and give the index that holds it in PIP_EXTRA_INDEX_URL.
ARG CUDA_BUILD
ARG PIP_EXTRA_INDEX_URL
ARG PIP_FIND_LINKS
ARG PIP_CERT
COPY . /usr/src/survdescent
WORKDIR /usr/src/survdescent
RUN requirement=$(grep "+${CUDA_BUILD}\$" envs/torch-builds.txt || echo "&${CUDA_BUILD:++$CUDA_BUILD}") \
    && sed --in-place "s/^torch==[^ ]*/$requirement/" envs/constraints.txt \
    && /opt/survdescent/bin/pip install --no-cache-dir --constraint envs/constraints.txt .

FROM ${BASE}
# LightGBM needs libgomp1.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libgomp1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/survdescent /opt/survdescent

# Caches go to /tmp, and torch finds a user name without /etc/passwd: any user can run on a read-only root.
ENV PATH=/opt/survdescent/bin:$PATH \
    HOME=/tmp \
    USER=survdescent \
    PYTHONNOUSERSITE=1 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

USER 1000:1000
WORKDIR /data
ENTRYPOINT ["survdescent"]
CMD ["--help"]
