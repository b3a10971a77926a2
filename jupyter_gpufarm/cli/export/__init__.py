"""Writes a sweep as jobs for Kubeflow's training operator. `gpufarm export` calls `writing`."""
