apiVersion: v2
name: podfitter
description: Injects auth-proxy sidecars and config hashes into pods at admission
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
