repo:
  namespace: commgauge
  api: v2.0
