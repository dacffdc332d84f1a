apiVersion: v2
name: podfitter
description: Auth-proxy sidecars, config rollouts, Elastic Agents, fleet Works, network policy and VPC addresses in one operator
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
