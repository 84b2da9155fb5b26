apiVersion: v2
name: recant
description: Exact windows and aggregates over streams with late rows and retractions, as a gRPC service
type: application
version: 0.1.0
appVersion: 0.1.0
