"""Writes a sweep as manifests for Kubeflow's training operator. `gpufarm export` calls `writing`."""
