"""Groups the points of a grid that differ only in a repeat, such as the fold."""

from collections.abc import Iterable, Sequence

from ..spec.grid.configurations import Config, canonical


class Groups:
    """Each group is what users call one configuration, and is known by its first member, the lead.

    Members are indices of `Sweep.configs`. With nothing to average over, each is its own group.
    """

    def __init__(self, average_over: Sequence[str], configs: Iterable[Config] = ()) -> None:
        self.average_over = average_over
        self.members: dict[int, list[int]] = {}  # by lead
        self.lead: list[int] = []  # of each member
        self.repeat: list[str] = []  # of each member: its values of `average_over`, as a key
        self.repeats: set[str] = set()  # all that any group has
        self._leads: dict[str, int] = {}
        self.add(configs)

    def add(self, configs: Iterable[Config]) -> None:
        for index, config in enumerate(configs, len(self.lead)):
            lead, repeat = index, ""
            if self.average_over:
                lead = self._leads.setdefault(canonical(self.choices(config)), index)
                repeat = canonical({k: v for k, v in config.items() if k in self.average_over})
            self.members.setdefault(lead, []).append(index)
            self.lead.append(lead)
            self.repeat.append(repeat)
            self.repeats.add(repeat)

    def choices(self, config: Config) -> Config:
        """Leave out the parameters that are averaged over."""
        return {k: v for k, v in config.items() if k not in self.average_over}

    def of(self, member: int) -> list[int]:
        return self.members[self.lead[member]]

    def lacks_a_repeat(self, lead: int) -> bool:
        return len(self.members[lead]) < len(self.repeats)
