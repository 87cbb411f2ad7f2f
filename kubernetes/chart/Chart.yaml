apiVersion: v2
name: deschedule
description: A one-shot Kubernetes descheduler that predicts the scheduler and says why for every pod
version: 0.1.0
appVersion: 0.1.0
