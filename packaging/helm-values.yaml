# Values for the NATS Helm chart. Add the image with --set container.image.fullImageName=...
container:
  merge:
    securityContext:
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
podTemplate:
  merge:
    spec:
      securityContext:
        # One user for the pod, so that the reloader may signal the server, and a group that may write to the volume.
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
