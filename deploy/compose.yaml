# A scheduler, workers and one job, joined by TLS. From the repository's root:
#
#   docker compose -f deploy/compose.yaml run --build job                # the demo
#   WORK=$PWD/study docker compose -f deploy/compose.yaml run job dasksice run job.toml --out runs/a
#   docker compose -f deploy/compose.yaml down
#
# WORK is a folder that user 1000 can write; without it, the results stay in the volume `work`.
name: dasksice

x-member: &member
  image: dasksice
  pull_policy: never
  init: true
  volumes:
    - ${WORK:-work}:/work
    - keys:/keys:ro
  environment:
    DASK_SCHEDULER_ADDRESS: tls://scheduler:8786
    DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
    DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /keys/cert.pem
    DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /keys/cert.pem
    DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY: /keys/key.pem
    DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /keys/cert.pem
    DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY: /keys/key.pem
    DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /keys/cert.pem
    DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY: /keys/key.pem
    # Passed on from the shell, if they are set there.
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    AWS_ENDPOINT_URL:

services:
  keys:
    image: dasksice
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [make-keys, /keys]
    volumes:
      - keys:/keys

  scheduler:
    <<: *member
    command: [dask, scheduler, --protocol, tls]
    ports:
      - 127.0.0.1:8787:8787
    depends_on:
      keys:
        condition: service_completed_successfully

  worker:
    <<: *member
    command: [dask, worker, --nthreads, "1", --memory-limit, 4GB,
              --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    restart: on-failure
    deploy:
      replicas: ${WORKERS:-2}
    depends_on: [scheduler]

  job:
    <<: *member
    command: [dasksice, demo, --out, demo]
    depends_on: [worker]

volumes:
  keys:
  work:
