# One job on the Dask operator, joined by TLS. Push the image, name it below, and then:
#
#   deploy/make-keys keys && kubectl create secret generic dasksice-keys --from-file keys
#   kubectl create secret generic dasksice-s3 --from-env-file s3.env     # AWS_ACCESS_KEY_ID=...
#   kubectl create configmap dasksice-job --from-file job.toml
#   kubectl apply -f deploy/daskjob.yaml
#
# The cluster is deleted when the job ends, so keep the store, [cache] path and --out on S3.
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: dasksice
spec:
  job:
    spec:
      # Kubernetes would otherwise retry a bad job for ever. Applying this again resumes the run.
      restartPolicy: Never
      containers:
        - name: job
          image: &image registry.example.org/dasksice:0.1.0
          args: [dasksice, run, /job/job.toml, --out, "s3://my-bucket/runs/a"]
          env: &tls
            - {name: DASK_SCHEDULER_ADDRESS, value: "tls://dasksice-scheduler:8786"}
            - {name: DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION, value: "True"}
            - {name: DASK_DISTRIBUTED__COMM__TLS__CA_FILE, value: /keys/cert.pem}
            - {name: DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT, value: /keys/cert.pem}
            - {name: DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY, value: /keys/key.pem}
            - {name: DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT, value: /keys/cert.pem}
            - {name: DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY, value: /keys/key.pem}
            - {name: DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT, value: /keys/cert.pem}
            - {name: DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY, value: /keys/key.pem}
          envFrom: &s3
            - secretRef: {name: dasksice-s3}
          resources:
            limits: {cpu: "2", memory: 8Gi}
          volumeMounts:
            - &keys-mount {name: keys, mountPath: /keys, readOnly: true}
            - {name: job, mountPath: /job, readOnly: true}
      volumes:
        - &keys {name: keys, secret: {secretName: dasksice-keys}}
        - {name: job, configMap: {name: dasksice-job}}
  cluster:
    spec:
      worker:
        replicas: 4
        spec:
          containers:
            - name: worker
              image: *image
              args: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "1",
                     --no-dashboard, --dashboard-address, "127.0.0.1:0"]
              env: *tls
              envFrom: *s3
              resources:
                limits: {cpu: "1", memory: 4Gi}
              volumeMounts: [*keys-mount]
          volumes: [*keys]
      scheduler:
        spec:
          containers:
            - name: scheduler
              image: *image
              args: [dask, scheduler, --protocol, tls]
              env: *tls
              ports:
                - {name: tcp-comm, containerPort: 8786, protocol: TCP}
                - {name: http-dashboard, containerPort: 8787, protocol: TCP}
              readinessProbe:
                httpGet: {port: http-dashboard, path: /health}
                periodSeconds: 5
              resources:
                limits: {cpu: "1", memory: 2Gi}
              volumeMounts: [*keys-mount]
          volumes: [*keys]
        service:
          type: ClusterIP
          selector:
            dask.org/cluster-name: dasksice
            dask.org/component: scheduler
          ports:
            - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
            - {name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP}
