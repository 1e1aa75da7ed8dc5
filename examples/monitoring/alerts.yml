# Rules for Prometheus, on the metrics of `--format prometheus`. docs/reference/monitoring.md lists those.
groups:
  - name: commgauge
    rules:
      - alert: CommgaugeHostFaulty
        expr: commgauge_host_finding_info == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.finding }}"
      - alert: CommgaugeFabricFaulty
        expr: commgauge_verdict{verdict="fail"} == 1 unless on (instance, command) commgauge_host_finding_info
        labels: {severity: critical}
        annotations:
          summary: "commgauge {{ $labels.command }} found a fault that is no single host's"
      - alert: CommgaugeFleetSlower
        expr: commgauge_verdict{command="history", verdict="slower"} == 1
        labels: {severity: warning}
        annotations:
          summary: "The latest runs are worse; commgauge history says since when"
      - alert: CommgaugeHostKeepsFailing
        expr: commgauge_host_spells >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has come to be at fault {{ $value }} times"
      - alert: CommgaugeHostSinking
        expr: commgauge_host_sinking_ratio > 1.04
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.host }} takes {{ printf "%.2f" $value }} times as long as it did'
      # Silence is no pass.
      - alert: CommgaugeNoVerdict
        expr: commgauge_verdict{verdict=~"unknown|inconclusive"} == 1
        for: 26h
        labels: {severity: warning}
        annotations:
          summary: "commgauge {{ $labels.command }} has given no verdict for a day"
      - alert: CommgaugeStale
        expr: time() - commgauge_last_run_timestamp_seconds > 2 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The latest run that commgauge {{ $labels.command }} knows is over two days old"
