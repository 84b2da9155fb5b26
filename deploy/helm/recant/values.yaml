image:
  # Build deploy/Dockerfile, and push it where the cluster can pull it.
  repository: recant
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# With `args`, the chart runs that command on several pods, in place of the service.
job:
  # As in [sql, -f, job.sql, -o, result.parquet]. Paths are relative to the claim.
  args: []
  pods: 3
  # A volume claim that all the pods can read and write.
  claimName: ""
  # A secret with the key `secret`, as from `openssl rand -hex 32`.
  secretName: ""
  # With a path here, each pod keeps a state in a folder of that name and its index.
  state: ""
  # How long the pods wait for each other to start. Kubernetes may wait five minutes before it restarts one.
  timeoutSeconds: 600
  restarts: 6
  clusterDomain: cluster.local

# The service starts only with both `tls` and `tokens`, or with this. It lets anyone who can reach the pod use it.
insecure: false

tls:
  # A secret of type kubernetes.io/tls. A renewed certificate needs no restart.
  secretName: ""

tokens:
  # The issuer's keys: a URL, or a config map with the key jwks.json.
  jwksUrl: ""
  jwksConfigMap: ""
  issuer: ""
  audience: ""
  rolesClaim: roles

storage:
  size: 10Gi
  # The cluster's default, if empty.
  className: ""

# Threads for each job.
workers: 1

# Each job has these to itself, so give the pod the memory for as many jobs as you run.
limits:
  maxJobs: 64
  maxJobMemoryMiB: 1024
  backlogMiB: 16
  maxSeries: 10000

resources:
  requests:
    cpu: 500m
    memory: 512Mi
  limits:
    memory: 4Gi

otlp:
  url: ""
  # A secret with the key `headers`: lines of NAME=VALUE.
  headersSecret: ""

kafka:
  brokers: ""
  # A secret with the key `config`: lines of NAME=VALUE for librdkafka. Its other keys, such as a certificate, are
  # beside it in /etc/recant/kafka.
  configSecret: ""

# In Kubernetes's own forms, for the container and the pod.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
nodeSelector: {}
tolerations: []
