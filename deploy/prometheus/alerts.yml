# A labelled counter does not exist before its first event, which increase() therefore misses. `unless ... offset` sees it.
groups:
  - name: eigenwatch
    rules:
      - alert: EigenwatchDown
        expr: up{job="eigenwatch"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the token."

      - alert: EigenwatchCameraDown
        expr: max by (job, camera) (eigenwatch_camera_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Camera {{ $labels.camera }} is down. `eigenwatch doctor` says why."

      - alert: EigenwatchDroppingFrames
        expr: >-
          sum by (job, camera) (rate(eigenwatch_dropped_frames_total[5m]))
          / sum by (job, camera) (rate(eigenwatch_frames_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of camera {{ $labels.camera }}'s frames are dropped. Add cores, masks or a sub-stream."

      - alert: EigenwatchFallingBehind
        expr: sum by (job, service) (eigenwatch_lag_messages) > 50
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Messages are piling up before {{ $labels.service }}. Check its log, the disk and the load."

      - alert: EigenwatchSlowVerdicts
        expr: histogram_quantile(0.95, sum by (job, le) (rate(eigenwatch_latency_seconds_bucket[10m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One verdict in twenty takes over 5 s. Check the load, and that the hosts' clocks agree.

      - alert: EigenwatchMessagesSetAside
        expr: >-
          increase(eigenwatch_dead_letters_total[30m]) > 0
          or (eigenwatch_dead_letters_total > 0 unless eigenwatch_dead_letters_total offset 30m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} could not handle a message. Its log has the cause."

      - alert: EigenwatchMessagesExpired
        expr: >-
          increase(eigenwatch_expired_messages_total[30m]) > 0
          or (eigenwatch_expired_messages_total > 0 unless eigenwatch_expired_messages_total offset 30m)
        labels: {severity: critical}
        annotations:
          summary: "Messages left Kafka before {{ $labels.service }} read them, so visits may be missing."

      - alert: EigenwatchModelRefused
        expr: increase(eigenwatch_models_refused_total[30m]) > 0
        labels: {severity: critical}
        annotations:
          summary: A published model failed verification, so an older one is in use. Run `eigenwatch doctor`.

      - alert: EigenwatchRetrainFailed
        expr: >-
          increase(eigenwatch_retrains_total{outcome="failed"}[30m]) > 0
          or (eigenwatch_retrains_total{outcome="failed"} > 0 unless eigenwatch_retrains_total offset 30m)
        labels: {severity: warning}
        annotations:
          summary: A scheduled retrain failed. `eigenwatch retrain` shows the cause.

      - alert: EigenwatchBufferUnavailable
        expr: increase(eigenwatch_unbuffered_visits_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Visits are not reaching the unlabelled buffer, so the site cannot learn from them.

      - alert: EigenwatchBrokerDown
        expr: max by (job, broker) (eigenwatch_mqtt_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The MQTT broker at {{ $labels.broker }} is not connected. `eigenwatch doctor` says why."

      - alert: EigenwatchWebhookFailing
        expr: >-
          sum by (job, webhook) (increase(eigenwatch_webhook_posts_total{outcome="failed"}[5m])) > 0
          and sum by (job, webhook) (eigenwatch_webhook_waiting) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Webhook {{ $labels.webhook }} has been refusing posts for ten minutes."

      - alert: EigenwatchWebhookPostsLost
        expr: increase(eigenwatch_webhook_expired_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Posts for webhook {{ $labels.webhook }} were given up as too old or too many."
