apiVersion: v2
name: tranche-agent
description: The Tranche agent, which enforces one cluster's policies and reports to the hub
type: application
version: 0.2.0
appVersion: 0.2.0
