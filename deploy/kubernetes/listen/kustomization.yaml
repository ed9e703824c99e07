apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [listen.yaml]
configMapGenerator:
  - {name: snolink-listen, files: [snolink.toml]}
images:
  - {name: agent, newName: registry.example/snolink, newTag: 0.2.0}
