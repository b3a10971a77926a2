"""Which devices have room for one more trial."""

from collections.abc import Container, Mapping

_SLACK = 1e-9  # for sums of fractions


def with_room(
    booked: Mapping[str, float], exclusive: Container[str], share: float, most: float, whole: float
) -> list[str]:
    """List the devices with room for `share`, the fullest first.

    `whole` is what one device holds. An exclusive one is taken up whole, which the limit `most`
    must allow.
    """

    def has_room(device: str) -> bool:
        needed = whole if device in exclusive else share
        return needed <= min(whole - booked[device], most) + _SLACK

    return sorted(filter(has_room, booked), key=lambda device: -booked[device])
