# Runs a suite as eight shards. docs/ci.md has the steps; merge.yaml gives the verdict.
apiVersion: v1
kind: ConfigMap
metadata:
  name: skilltrial
data:
  # Raise it for each new run. It names the results' folder and seeds any sampling.
  RUN: "1"
  # The same as the Job's `completions`.
  SHARDS: "8"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: skilltrial-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 20Gi }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: skilltrial-shards
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A retry resumes the shard, and pays only for the trials that have no result. Each try has its own cap.
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget, status: "True" }]
      # Bad input or a failed rehearsal: every retry would end the same way.
      - action: FailIndex
        onExitCodes: { containerName: shard, operator: In, values: [2] }
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: shard
          image: registry.example/skill-tests:TAG
          # The pod is the confinement: bubblewrap cannot start inside an unprivileged one.
          args:
            - sh
            - -c
            - >-
              exec skilltrial run --shard "$((JOB_COMPLETION_INDEX + 1))/$SHARDS" --seed "$RUN"
              --run-dir "$RESULTS/$RUN/shards/$JOB_COMPLETION_INDEX" --resume
              --isolation none --allow-tools Bash --max-trials 1000
          env:
            - { name: RESULTS, value: /results }
          envFrom:
            - configMapRef: { name: skilltrial }
            - secretRef: { name: skilltrial }
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: skilltrial-results }
