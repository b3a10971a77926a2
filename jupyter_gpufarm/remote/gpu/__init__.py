"""Finds, samples and locks the GPUs of a machine, for the agent, the backends and the doctor."""
