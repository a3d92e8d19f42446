# Apply it once the shards have ended. Its log has the summary, and it succeeds only if every gate passed.
apiVersion: batch/v1
kind: Job
metadata:
  name: skilltrial-merge
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: merge
          image: registry.example/skill-tests:TAG
          args:
            - sh
            - -c
            - >-
              exec skilltrial merge "$RESULTS/$RUN/shards"
              --run-dir "$RESULTS/$RUN/merged-$HOSTNAME" --junit-xml "$RESULTS/$RUN/junit.xml"
          env:
            - { name: RESULTS, value: /results }
          envFrom:
            - configMapRef: { name: skilltrial }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: skilltrial-results }
