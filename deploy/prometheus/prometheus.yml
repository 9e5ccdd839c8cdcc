# Scrapes one embedded site. On a cluster, list every service under `targets`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: eigenwatch
    authorization:
      credentials_file: eigenwatch.token # a viewer's API token
    static_configs:
      - targets: ["127.0.0.1:8380"]
