# For compose.yaml. In your own Prometheus, keep the job names: the rules and the dashboard select by them.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: snolink
    dns_sd_configs: # finds every agent of `--scale agent=N`
      - {names: [agent], type: A, port: 9464}
  - job_name: triton
    static_configs:
      - targets: ["triton:8002"]
  - job_name: snolink-listen
    dns_sd_configs:
      - {names: [listen], type: A, port: 9464}
  - job_name: snolink-deliver
    dns_sd_configs:
      - {names: [deliver], type: A, port: 9464}
