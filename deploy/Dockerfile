# From the repository's root: docker build -f deploy/Dockerfile -t dasksice .
FROM python:3.12-slim AS wheels
COPY . /source
RUN /source/deploy/offline/pack /wheelhouse

FROM python:3.12-slim
RUN --mount=from=wheels,source=/wheelhouse,target=/wheelhouse \
    /wheelhouse/install /opt/dasksice \
    && useradd --create-home --uid 1000 dasksice \
    && install -d -o dasksice /work /keys
COPY deploy/make-keys /usr/local/bin/make-keys
# Compiled kernels need a writable folder, whichever user the container runs as.
ENV PATH=/opt/dasksice/bin:$PATH NUMBA_CACHE_DIR=/tmp/numba
USER 1000
WORKDIR /work
CMD ["dasksice", "--help"]
