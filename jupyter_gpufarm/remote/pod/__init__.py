"""Runs a trial of an exported sweep in a Kubernetes pod, with no agent and no server."""
