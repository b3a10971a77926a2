"""An engine with one pool, driven by hand."""

from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.core.engine import Engine
from jupyter_gpufarm.core.scheduling import pool_events
from tests import specs


class Bench:
    def __init__(self, **profile):
        self.engine = Engine()
        self.engine.add_pool("p", specs.profile(**profile))
        self.pool = self.engine.pools["p"]
        self.now = 0.0
        self.actions = []
        self.send(pool_events.ClusterChanged("p", "c"))

    def open(self, *args, **options):
        sweep = specs.sweep(*args, **options)
        self.engine.open(sweep, "p")
        return sweep

    def send(self, event):
        actions = self.engine.handle(event, self.now)
        self.actions += actions
        return actions

    def join(self, worker, *devices, problem=None):
        self.send(m.WorkerJoined("p", worker, list(devices), problem))

    def lose(self, worker):
        self.send(m.WorkerGone("p", self.pool.cluster, worker, self.now))

    def dispatch(self):
        """The trials that start."""
        starts = [action for action in self.send(m.Dispatch("p")) if isinstance(action, m.Start)]
        return [self.engine.sweep(start.sweep).running[start.trial] for start in starts]

    def end(self, sweep, trial, outcome="done", **details):
        self.send(m.AttemptEnded(sweep.name, trial.id, trial.attempt, outcome, self.now, details))

    def run(self, sweep, result):
        """Run it to the end. `result(config, seed)` gives metrics, or None for a failure."""
        self.join("w", "g")
        while trials := self.dispatch():
            metrics = result(sweep.configs[trials[0].config], trials[0].seed)
            if metrics is None:
                self.end(sweep, trials[0], "failed", error=f"failed {trials[0].id}")
            else:
                self.end(sweep, trials[0], metrics=metrics)

    def scale(self, after=0.0):
        self.now += after
        return next(iter(self.send(pool_events.ReviewSize("p", connected=True))), None)
