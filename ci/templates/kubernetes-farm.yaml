# A night of three shards, and their merge. It needs Kubernetes 1.29 or later, an image with
# perfgate and a runtime, and a ReadWriteMany claim that holds the checkout under /farm/source.
#
#   night=$(date +%F); sed "s/NIGHT/$night/g" kubernetes-farm.yaml | kubectl create -f -
#   kubectl wait "job/perfgate-$night" --for=jsonpath='{.status.conditions[0].status}'=True --timeout=9h
#   # After the deadline, pods are still writing their reports when that condition appears.
#   kubectl wait pod --for=delete --timeout=10m -l "job-name=perfgate-$night" --field-selector=status.phase=Running
#   kubectl patch "job/perfgate-merge-$night" -p '{"spec": {"suspend": false}}'
#
# The second Job's outcome is the verdict.
apiVersion: batch/v1
kind: Job
metadata:
  name: perfgate-NIGHT
spec:
  completionMode: Indexed
  completions: 3 # and in --shard below
  parallelism: 3
  backoffLimitPerIndex: 1
  podReplacementPolicy: Failed # never two pods in one folder
  activeDeadlineSeconds: 28800
  template:
    metadata:
      labels: {app: perfgate-shard}
    spec:
      restartPolicy: Never
      # Two shards on one node would disturb each other's timings.
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: perfgate-shard}
      containers:
        - name: shard
          image: registry.example.com/perfgate:latest
          workingDir: /farm
          # Only a shard that could not measure is tried again, and it keeps its finished cases.
          command:
            - sh
            - -c
            - |
              perfgate run source/perfgate.yaml --shard auto/3 --batch NIGHT --resume \
                --out "NIGHT/shards/$JOB_COMPLETION_INDEX"
              status=$?
              [ $status -eq 1 ] || [ $status -eq 4 ] || exit $status
          # With the static CPU manager policy, whole CPUs are then the pod's own.
          resources:
            limits: {cpu: "4", memory: 4Gi}
          volumeMounts: [{name: farm, mountPath: /farm}]
      volumes:
        - name: farm
          persistentVolumeClaim: {claimName: perfgate-farm}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: perfgate-merge-NIGHT
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: registry.example.com/perfgate:latest
          workingDir: /farm
          command: [sh, -c, perfgate merge NIGHT/shards/* --out NIGHT/merged]
          volumeMounts: [{name: farm, mountPath: /farm}]
      volumes:
        - name: farm
          persistentVolumeClaim: {claimName: perfgate-farm}
