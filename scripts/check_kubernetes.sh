#!/usr/bin/env bash
# Has a real Kubernetes API server, on loopback and with no node, validate the manifests in examples/kubernetes.
# Needs etcd, kube-apiserver, kubectl, openssl and python3.
set -euo pipefail

manifests=$(cd "$(dirname "$0")/../examples/kubernetes" && pwd)
work=$(mktemp -d)
servers=()
stop() {
  kill -KILL "${servers[@]}" 2> /dev/null || true
  wait 2> /dev/null
  rm -rf "$work"
}
trap stop EXIT
cd "$work"

read -r client peer api < <(python3 -c '
import socket
listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(listener.getsockname()[1] for listener in listeners))')
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" > tokens.csv
openssl genrsa -out accounts.key 2048 2> /dev/null

etcd --data-dir etcd --unsafe-no-fsync --listen-peer-urls "http://127.0.0.1:$peer" \
  --listen-client-urls "http://127.0.0.1:$client" --advertise-client-urls "http://127.0.0.1:$client" > etcd.log 2>&1 &
servers+=($!)
kube-apiserver --etcd-servers "http://127.0.0.1:$client" --cert-dir certificates --token-auth-file tokens.csv \
  --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$api" --endpoint-reconciler-type none \
  --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer https://localhost \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key > api.log 2>&1 &
servers+=($!)

kube() {
  kubectl --kubeconfig /dev/null --cache-dir cache --server "https://127.0.0.1:$api" --token "$token" \
    --certificate-authority certificates/apiserver.crt "$@"
}
for tries_left in $(seq 180 -1 0); do
  kube get --raw /readyz > /dev/null 2>&1 && break
  [ "$tries_left" -gt 0 ] || { tail -n 20 etcd.log api.log; exit 1; }
  sleep 1
done

kube create namespace skills > /dev/null
kube label namespace skills pod-security.kubernetes.io/warn=restricted > /dev/null
create() { kube --namespace skills --warnings-as-errors create --validate=strict "$@"; }

# Only a server knows these rules, so a refusal shows that it validates the manifests.
for fault in 's/restartPolicy: Never/restartPolicy: OnFailure/' 's/completionMode: Indexed/completionMode: NonIndexed/' \
  's/runAsNonRoot: true/runAsNonRoot: false/'; do
  if sed "$fault" "$manifests/shards.yaml" | create --dry-run=server --filename - > /dev/null 2>&1; then
    echo "the server accepted a broken manifest: $fault" >&2
    exit 1
  fi
done
create --filename "$manifests"
kube version 2> /dev/null | grep Server
