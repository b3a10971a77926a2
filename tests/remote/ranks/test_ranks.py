import asyncio
import json

from jupyter_gpufarm.remote.job import Outcome
from jupyter_gpufarm.remote.ranks import wiring
from jupyter_gpufarm.remote.ranks.joint_log import JointLog
from jupyter_gpufarm.remote.ranks.rank_group import Failure, RankGroup, first_cause


def test_each_line_and_progress_bar_says_whose_it_is(tmp_path):
    log = JointLog(tmp_path / "all", ["hunter22"])
    for rank in (0, 1):
        log.follow(rank, tmp_path / str(rank), 2)
    for rank, data in [(0, b"a\nb"), (0, b"c\r\n1%\r2%"), (1, b"hunter22\n"), (0, b"\r3%\n")]:
        with open(tmp_path / str(rank), "ab") as file:
            file.write(data)
        log.gather()
    assert (tmp_path / "all").read_bytes().split(b"\n") == [
        b"[rank 0] a",
        b"[rank 0] bc\r",
        b"[rank 0] 1%\r[rank 0] 2%",
        b"[rank 1] ********",
        b"[rank 0] \r[rank 0] 3%",
        b"",
    ]


def test_a_rank_that_only_missed_another_is_not_the_cause_even_if_it_died_first():
    missed = Failure(0, 1.0, Outcome("RuntimeError: Connection closed by peer [10.0.0.2]:4"))
    failures = [missed, Failure(5, 1.4, Outcome("late")), Failure(2, 1.2, Outcome("early"))]
    assert (first_cause(failures).error, first_cause(failures).cause) == ("Rank 2: early", "early")
    assert first_cause([missed]).error.startswith("Rank 0: RuntimeError")


def test_ranks_on_other_hosts_are_told_where_the_rest_are():
    hosts, ports = ["10.0.0.1", "fd00::2"], [[11, 12], [21]]
    torch = wiring.variables(wiring.Plan("torch", "r", hosts, ports, []), node=1, rank=2)
    names = ("MASTER_ADDR", "MASTER_PORT", "RANK", "LOCAL_RANK", "GROUP_RANK", "WORLD_SIZE")
    assert [torch[name] for name in names] == ["10.0.0.1", "11", "2", "0", "1", "3"]
    found = wiring.variables(wiring.Plan("tensorflow", "r", hosts, ports, []), node=1, rank=2)
    assert json.loads(found["TF_CONFIG"]) == {
        "cluster": {"worker": ["10.0.0.1:11", "10.0.0.1:12", "[fd00::2]:21"]},
        "task": {"type": "worker", "index": 2},
    }


def test_a_rank_that_starts_just_after_a_kill_is_killed_too(tmp_path):
    class Endless:
        def __init__(self):
            self.ended = asyncio.get_running_loop().create_future()

        def terminate(self, grace):
            if not self.ended.done():
                self.ended.set_result(Outcome("killed", signal=9))

        async def wait(self):
            return await self.ended

    async def run():
        async def start():
            rank_group.terminate(5)
            rank_group.add(0, Endless())

        rank_group = RankGroup(JointLog(tmp_path / "all", []), lambda failure: None)
        rank_group.begin(start(), lambda: True)
        return await asyncio.wait_for(rank_group.wait(), 60)

    assert asyncio.run(run()).signal == 9
