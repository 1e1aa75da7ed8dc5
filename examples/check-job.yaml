# Checks four nodes of eight GPUs, on Kubernetes 1.29 or later. It has not run in a real cluster.
#
#   kubectl create secret generic commgauge --from-file=secret=<(openssl rand -hex 32)
#   kubectl apply -f examples/check-job.yaml
#   kubectl wait --timeout=15m --for=jsonpath='{.status.conditions[0].status}'=True job/commgauge
#   kubectl logs --tail=-1 -l job-name=commgauge >run.log
#   commgauge diagnose run.log
#
# Change the image, the number of nodes in its three places, and that of GPUs in its two.
apiVersion: v1
kind: Service
metadata:
  name: commgauge
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: commgauge
---
apiVersion: batch/v1
kind: Job
metadata:
  name: commgauge
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A fault makes every pod exit 1. A plain backoffLimit would then delete the last, and its log.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 900
  template:
    spec:
      subdomain: commgauge
      restartPolicy: Never
      automountServiceAccountToken: false
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  job-name: commgauge
      containers:
        - name: check
          image: commgauge  # made from examples/Containerfile
          # The long timeout is for nodes that must first pull the image.
          args: [check, --timeout, "300", --out, "-"]
          command:
            - sh
            - -c
            - |
              export WORLD_SIZE=$((NODES * RANKS_PER_NODE))
              first=$((JOB_COMPLETION_INDEX * RANKS_PER_NODE))
              for i in `seq 1 $((RANKS_PER_NODE - 1))`; do
                RANK=$((first + i)) LOCAL_RANK=$i commgauge "$@" &
              done
              RANK=$first LOCAL_RANK=0 exec commgauge "$@"
            - sh
          env:
            - {name: NODES, value: "4"}
            - {name: RANKS_PER_NODE, value: "8"}
            - {name: MASTER_ADDR, value: commgauge-0.commgauge}
            - {name: MASTER_PORT, value: "29500"}
            - name: TORCHELASTIC_RUN_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
            # With this, the ranks prove to each other that they belong.
            - name: COMMGAUGE_SECRET
              valueFrom:
                secretKeyRef: {name: commgauge, key: secret}
            - name: COMMGAUGE_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            limits:
              nvidia.com/gpu: 8
              # Add the RDMA devices and networks that your training pods ask for.
          securityContext:
            capabilities:
              add: [IPC_LOCK]
          volumeMounts:
            - {name: shared-memory, mountPath: /dev/shm}
      volumes:
        - name: shared-memory
          emptyDir: {medium: Memory}
