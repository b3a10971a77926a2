"""Everything that runs on the cluster: the relay, the agent and the trial's process.

These files travel as source and are imported under another name, so their imports of each other are
relative. They may use the standard library, cloudpickle and psutil, and pynvml and fsspec where
present.
"""
