# An example for Prometheus: add the job to your own scrape_configs.
scrape_configs:
  - job_name: probetop
    scrape_interval: 15s
    static_configs:
      - targets: ['127.0.0.1:9464']
