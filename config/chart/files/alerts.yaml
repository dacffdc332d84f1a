groups:
  - name: podfitter
    rules:
      - alert: PodfitterCertificateExpiring
        expr: min(podfitter_certificate_expiration_timestamp_seconds > 0) - time() < 14 * 24 * 3600
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: podfitter's certificate expires in {{ $value | humanizeDuration }}
          description: Pods in namespaces with a proxy resource will then be refused. Run podfitter status.
      - alert: PodfitterAdmissionErrors
        expr: sum by (outcome) (rate(podfitter_admissions_total{outcome=~"error|degraded"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Pod admissions keep ending as {{ $labels.outcome }}
          description: Pods are refused, or admitted without a config hash. podfitter's log has each reason.
      - alert: PodfitterPodsDenied
        expr: sum(rate(podfitter_admissions_total{outcome="denied"}[20m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Pods keep being denied because their proxies do not fit
          description: Run podfitter status -A.
      - alert: PodfitterStaleWorkloads
        # These five reasons are the choice of the workload's owner, or of whoever installed podfitter.
        expr: max by (reason) (podfitter_stale_workloads{reason!~"OnDelete|Partitioned|RolloutDisabled|JobRunning|WouldRoll"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} workloads have had stale pods for an hour: {{ $labels.reason }}"
          description: Run podfitter status -A.
      - alert: PodfitterRegistrationContested
        expr: sum(rate(podfitter_registration_writes_total[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Something keeps reverting podfitter's webhook configuration
          description: Tell GitOps tools to ignore the fields of the manager podfitter.
      - alert: PodfitterHubUnreachable
        expr: max(podfitter_work_hub_reachable) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The Work applier cannot reach its hub
          description: Placed objects stay, and changes to Works wait.
      - alert: PodfitterNodeNotEnforcing
        expr: podfitter_policy_enforcing == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} does not enforce network policy on its node"
          description: Traffic that a policy forbids may pass. The pod's log has the reason.
