# The whole path on one machine, to try it: Kafka has one node and no login. Ports open on loopback only.
#   docker compose -f deploy/compose.yaml --profile gpu up --build     (or --profile cpu)
# With --profile chart as well, notes come by MLLP and Conditions go to a HAPI FHIR server.
name: snolink

x-confined: &confined
  user: "10001:10001"
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  kafka:
    image: apache/kafka:4.3.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      start_period: 60s

  topics:
    image: apache/kafka:4.3.0
    depends_on:
      kafka: {condition: service_healthy}
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        for topic in notes conditions dead-letters undelivered; do
          /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 \
            --create --if-not-exists --partitions 6 --topic "$$topic"
        done

  # Copies the image's model to the volume that NVIDIA's image serves, beside those of earlier images.
  stage:
    <<: *confined
    profiles: [gpu]
    build: &build {context: .., dockerfile: deploy/Dockerfile}
    command: [serve, --stage, /models]
    volumes: ["models:/models"]

  triton:
    <<: *confined
    profiles: [gpu]
    image: nvcr.io/nvidia/tritonserver:25.10-py3
    restart: unless-stopped
    depends_on:
      stage: {condition: service_completed_successfully}
    command:
      - tritonserver
      - --model-repository=/models
      - --disable-auto-complete-config
      - --model-control-mode=poll
      - --repository-poll-secs=5
      - --allow-http=false
      - --metrics-address=0.0.0.0 # inside the Compose network, for Prometheus
    environment:
      NVIDIA_TF32_OVERRIDE: 0 # full FP32, so that a GPU links as a CPU does
    volumes: ["models:/models:ro"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
    healthcheck:
      # Triton opens its ports once the models are loaded.
      test: [CMD, curl, --fail, --silent, --output, /dev/null, "http://127.0.0.1:8002/metrics"]
      interval: 5s
      start_period: 120s

  triton-cpu:
    <<: *confined
    profiles: [cpu]
    build:
      <<: *build
      args: {EXTRAS: "[serve]"}
    restart: unless-stopped
    command: [serve, --grpc-address, 0.0.0.0, --triton-metrics-port, "8002"]
    shm_size: 256m
    networks:
      default: {aliases: [triton]}
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8001), 3)"]
      interval: 5s
      start_period: 120s

  agent:
    <<: *confined
    profiles: [gpu, cpu]
    build: *build
    restart: unless-stopped
    depends_on:
      topics: {condition: service_completed_successfully}
      triton: {condition: service_healthy, required: false}
      triton-cpu: {condition: service_healthy, required: false}
    environment:
      SNOLINK_BOOTSTRAP_SERVERS: kafka:19092
      SNOLINK_TRITON: triton:8001
      SNOLINK_INPUT_TOPIC: notes
      SNOLINK_OUTPUT_TOPIC: conditions
      SNOLINK_DEAD_LETTER_TOPIC: dead-letters
      SNOLINK_METRICS_HOST: 0.0.0.0
      SNOLINK_METRICS_PORT: 9464
    read_only: true
    tmpfs: [/tmp]
    stop_grace_period: 15s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9464/readyz')"]
      interval: 10s
      start_period: 60s

  listen:
    <<: *confined
    profiles: [chart]
    build: *build
    restart: unless-stopped
    depends_on:
      topics: {condition: service_completed_successfully}
    command: [listen]
    ports: ["127.0.0.1:2575:2575"]
    environment:
      SNOLINK_BOOTSTRAP_SERVERS: kafka:19092
      SNOLINK_INPUT_TOPIC: notes
      SNOLINK_LISTEN_HOST: 0.0.0.0
      SNOLINK_LISTEN_PLAIN_TCP: "true"
      SNOLINK_METRICS_HOST: 0.0.0.0
      SNOLINK_METRICS_PORT: 9464

  # It keeps its data in memory.
  hapi:
    profiles: [chart]
    image: hapiproject/hapi:v7.6.0
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]

  # It exits and is started again until HAPI answers: that image has no program for a health check.
  deliver:
    <<: *confined
    profiles: [chart]
    build: *build
    restart: unless-stopped
    depends_on:
      topics: {condition: service_completed_successfully}
      hapi: {condition: service_started}
    command: [deliver]
    environment:
      SNOLINK_BOOTSTRAP_SERVERS: kafka:19092
      SNOLINK_DELIVER_TOPIC: conditions
      SNOLINK_UNDELIVERED_TOPIC: undelivered
      SNOLINK_FHIR_SERVER: http://hapi:8080/fhir
      SNOLINK_FHIR_PLAIN_HTTP: "true"
      SNOLINK_IDENTIFIER_SYSTEMS: EXAMPLE=https://hospital.example/mrn,default=https://hospital.example/id
      SNOLINK_METRICS_HOST: 0.0.0.0
      SNOLINK_METRICS_PORT: 9464

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./grafana/provisioning:/etc/grafana/provisioning:ro", "./grafana/dashboards:/etc/grafana/dashboards:ro"]
    environment:
      # Anyone on this machine may look, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/snolink.json

volumes:
  kafka:
  models:
  prometheus:
