import functools

import pytest

from jupyter_gpufarm.capture.functions.function_settings import offered_signature
from jupyter_gpufarm.errors import InvalidSweep


def train(lr, amp=True, *rest, act="relu", sched=None, loss=len, **more):
    pass


def passing(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


class Job:
    def __call__(self, lr):
        pass

    def fit(self, seed=0):
        pass


async def waits():
    pass


def yields():
    yield


def described(function):
    return [
        (each.name, each.required, each.default) for each in offered_signature(function).parameters
    ]


def test_parameters_and_their_defaults():
    assert described(train) == [
        ("lr", True, None),
        ("amp", False, "true"),
        ("act", False, "relu"),
        ("sched", False, "null"),
        ("loss", False, None),
    ]
    assert offered_signature(train).takes_any


@pytest.mark.parametrize(
    ("function", "name", "first"),
    [
        (lambda lr: 0, "lambda", ("lr", True, None)),
        (functools.partial(train, lr=0.5), "train", ("lr", False, "0.5")),
        (functools.partial(train, 0.5), "train", ("amp", False, "true")),
        (passing(train), "train", ("lr", True, None)),
        (functools.wraps(train)(lambda width: 0), "train", ("width", True, None)),
        (Job(), "Job", ("lr", True, None)),
        (Job().fit, "fit", ("seed", False, "0")),
    ],
)
def test_each_kind_of_callable(function, name, first):
    assert (offered_signature(function).name, described(function)[0]) == (name, first)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda lr, /: 0, "'lr' by position only"),
        (waits, "async def"),
        (functools.partial(yields), "generator"),
        (Job, "is a class"),
        (0.93, "without calling it"),
    ],
)
def test_what_a_trial_cannot_call_is_refused(function, message):
    with pytest.raises(InvalidSweep, match=message) as refusal:
        offered_signature(function)
    assert refusal.value.field == "code"
