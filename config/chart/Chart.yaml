apiVersion: v2
name: podfitter
description: Auth-proxy sidecars, config rollouts, Elastic Agents and fleet Works in one operator
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
