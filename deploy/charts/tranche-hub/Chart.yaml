apiVersion: v2
name: tranche-hub
description: The Tranche hub, which places policies and rolls them out
type: application
version: 0.2.0
appVersion: 0.2.0
# ValidatingAdmissionPolicy is served from 1.30.
kubeVersion: '>=1.30.0-0'
