apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
resources:
  - ../read-only
  - rbac.yaml
configMapGenerator:
  - name: deschedule-policy
    files: [policy.yaml]
