import dataclasses

import pytest

from tests.remote.programs.conftest import Project


class RankedBench:
    """Gives each trial the name of the metric that its sweep ranks by."""

    def __init__(self, bench):
        self.call, self.launcher, self._launcher = bench.call, self, bench.launcher
        self.loop, self.metric = bench.loop, None

    def start(self, runtime, job):
        return self._launcher.start(runtime, dataclasses.replace(job, metric=self.metric))


class RankedProject(Project):
    def ranked_by(self, metric):
        self._bench.metric = metric
        return self


@pytest.fixture
def project(tmp_path, bench):
    return RankedProject(tmp_path, RankedBench(bench))
