"""What becomes of jobs when the batch system misbehaves, which a real one will not do on cue."""

import asyncio
import itertools

import pytest

from jupyter_gpufarm.backends.base import BackendError
from jupyter_gpufarm.backends.jobqueue.batch_commands import Listed, Refused
from jupyter_gpufarm.backends.jobqueue.cluster_folder import ClusterFolder
from jupyter_gpufarm.backends.jobqueue.job_pool import JobPool


class Site:
    """A queue and a clock. The id of a job is its number."""

    def __init__(self, folder):
        self.queue, self.now, self.submitted = {}, 1.0, 0
        self.refusal = self.outage = None
        self.folder, self._ids = folder, itertools.count(1)
        self.job_pool = JobPool("Slurm", folder, self, lambda name: name, lambda: self.now)

    async def submit(self, name):
        if self.refusal:
            raise self.refusal
        (self.folder.path / name).mkdir()
        self.submitted += 1
        self.queue[job_id := str(next(self._ids))] = Listed(reason="Priority")
        if self.outage:
            raise self.outage  # with the job in the queue, as when only the answer is lost
        return job_id

    async def list_jobs(self, ids):
        if self.outage:
            raise self.outage
        return dict(self.queue)

    async def cancel(self, ids):
        if ids and self.outage:
            raise self.outage
        for job_id in ids:
            self.queue.pop(job_id, None)

    def run(self, seconds):
        async def steps():
            for _ in range(20):
                self.now += seconds / 20
                await self.job_pool.reconcile()

        asyncio.run(steps())
        return self.job_pool.report()

    def join(self, number):
        self.queue[str(number)] = Listed(running=True)
        assert self.job_pool.connect(f"job-{number}")
        self.job_pool.reach(f"job-{number}")


@pytest.fixture
def site(tmp_path):
    return Site(ClusterFolder.create(tmp_path))


def test_shrinking_takes_the_newest_pending_jobs_and_never_one_with_a_worker(site):
    site.job_pool.count = 4
    assert site.run(5)["waiting"] == "Slurm has 4 jobs pending (Priority: other jobs come first)."
    site.join(4)
    site.queue["3"] = Listed(running=True)
    site.run(60)
    for count, left in [(3, "134"), (2, "34"), (0, "4")]:
        site.job_pool.count = count
        site.run(5)
        assert list(site.queue) == sorted(site.folder.recorded()) == list(left)
    assert not site.job_pool.connect("job-3")


def test_an_outage_is_waited_out_and_leaves_no_job_behind(site):
    site.job_pool.count, site.outage = 1, BackendError("Slurm does not answer.")
    assert site.run(3600) == {"waiting": "Slurm does not answer.", "failure": None, "jobs": 0}
    site.outage = None
    site.run(60)
    assert list(site.queue) == ["2"]

    site.job_pool.count, site.outage = 0, BackendError("Slurm does not answer.")
    site.run(60)
    site.outage = None
    site.run(60)
    assert not site.queue


def test_jobs_that_keep_dying_are_tried_three_times_and_then_ever_more_rarely(site):
    site.job_pool.count = 4
    for _ in range(3):
        assert site.run(1)["failure"] is None
        site.queue.clear()
        report = site.run(10)
    assert (site.submitted, report["jobs"]) == (12, 0)
    assert "shared_temp_directory" in report["failure"]
    site.run(70)
    site.queue.clear()
    site.run(100)
    assert site.submitted == 16


def test_a_refusal_is_a_failure_at_once_and_a_worker_clears_it(site):
    site.job_pool.count = 1
    site.run(1)
    site.job_pool.count, site.refusal = 2, Refused("no hours left")
    assert site.run(1)["failure"] == "Slurm refuses the job: no hours left."
    site.refusal = None
    site.join(1)
    assert (site.run(1)["failure"], len(site.queue)) == (None, 2)


def test_a_long_wait_is_no_failure_but_a_job_that_runs_and_gives_no_worker_is(site):
    site.job_pool.count = 1
    assert site.run(5 * 86400)["failure"] is None
    site.folder.started("job-1").touch()
    (site.folder.path / "job-1" / "job.err").write_text("12:00 - INFO - waiting\nno route\n")
    site.run(900)
    report = site.run(80)
    assert report["failure"].endswith("ends:\nno route")
    assert "1" not in site.queue
