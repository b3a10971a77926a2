from jupyter_gpufarm.core.scheduling.metering import idle_while_away
from tests.core.bench import Bench


def test_time_while_the_server_was_away_follows_what_became_of_each_worker():
    bench = Bench(backend="gateway", gpus_per_worker=4, max_gpus=12, orphan_after=60)
    sweep = bench.open()
    bench.join("busy", "a", "b", "c", "d")
    [trial] = bench.dispatch()
    bench.now = 1100
    assert idle_while_away(bench.pool, {"busy": 4}, 100, 1100) == 3 * 1000

    bench.end(sweep, trial)
    bench.lose("busy")
    assert idle_while_away(bench.pool, {"busy": 4}, 100, 9000) == 3 * 1000
    assert idle_while_away(bench.pool, {"unused": 4}, 100, 9000) == 4 * 60
    assert idle_while_away(bench.pool, {"unused": 4}, 100, 110) == 4 * 10

    bench.join("still here", "e")
    assert idle_while_away(bench.pool, {"still here": 1}, 2000, 9000) == 7000
