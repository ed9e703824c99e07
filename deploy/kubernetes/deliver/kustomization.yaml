apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deliver.yaml]
configMapGenerator:
  - {name: snolink-deliver, files: [snolink.toml]}
images:
  - {name: agent, newName: registry.example/snolink, newTag: 0.2.0}
