apiVersion: v2
name: vivarium
description: A Vivarium cluster, with its gates in an Agones fleet
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
