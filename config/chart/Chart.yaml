apiVersion: v2
name: podfitter
description: Auth-proxy sidecars, config rollouts, Elastic Agents, fleet Works, network policy and VPC addresses in one operator
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
