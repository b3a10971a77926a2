"""Keeps the newest checkpoint of each trial in the relay, so that it can resume with no server."""

import contextlib

from ..wire.outbox import Outbox
from ..wire.protocol import CHUNK, CheckpointPiece, CheckpointSaved, RemoteError
from .packs import Packs

_SKIPPED = (
    "While the server was away, checkpoints were skipped: the scheduler had no room for them. "
    "Launch with `storage` to keep large ones."
)


class HeldCheckpoints:
    """While the server is away, checkpoints stop here: all of them would crowd out the results."""

    def __init__(self, packs: Packs, outbox: Outbox) -> None:
        self._packs, self._outbox = packs, outbox
        self._arriving: dict[str, tuple[str, bool]] = {}  # by attempt: hash, and if it is passed on
        self._unsent: dict[str, CheckpointSaved] = {}  # by attempt
        self._skipped: set[str] = set()  # the attempts with a checkpoint that was kept nowhere

    def take_piece(self, sweep: str, piece: CheckpointPiece, data: bytes, attended: bool) -> None:
        key, sha256 = piece["key"], piece["sha256"]
        if not piece["offset"]:
            self.drop_unfinished(key)
            fits = self._packs.offer(sha256, sweep, {sha256: piece["bytes"]}) is not None
            self._arriving[key] = sha256, attended or (piece["is_final"] and not fits)
        with contextlib.suppress(RemoteError):  # it has no room
            self._packs.put(sha256, piece["offset"], data)
        if self._arriving[key][1]:
            self._outbox.put(piece, data)

    def take_whole(self, saved: CheckpointSaved, attended: bool) -> bool:
        """Return whether the checkpoint is kept anywhere."""
        key = saved["key"]
        _, was_passed_on = self._arriving.pop(key, ("", False))
        if was_passed_on:
            self._unsent.pop(key, None)
            self._outbox.put(saved)
        elif saved["stored"] or self._packs.whole(saved["sha256"]):
            self._unsent[key] = saved
        else:
            self._skipped.add(key)
            return False
        if attended:
            self.send(key)
        return True

    def end(self, key: str, is_done: bool) -> list[str]:
        """Call this before the attempt's `ended` is passed on. Return warnings to go with it."""
        self.drop_unfinished(key)
        if is_done:
            self._unsent.pop(key, None)
        self.send(key)
        was_skipped = key in self._skipped
        self._skipped.discard(key)
        return [_SKIPPED] * was_skipped

    def drop_unfinished(self, key: str) -> None:
        sha256, _ = self._arriving.pop(key, ("", False))
        if not self._packs.whole(sha256):
            self._packs.drop(sha256)

    def send_all(self) -> None:
        for key in list(self._unsent):
            self.send(key)

    def send(self, key: str) -> None:
        if (saved := self._unsent.pop(key, None)) is None:
            return
        sha256, size = saved["sha256"], saved["bytes"]
        if not saved["stored"] and (pack := self._packs.whole(sha256)):
            for offset in range(0, size, CHUNK):
                piece = CheckpointPiece(
                    type="checkpoint_piece",
                    key=key,
                    number=saved["number"],
                    offset=offset,
                    sha256=sha256,
                    bytes=size,
                    is_final=False,
                )
                self._outbox.put(piece, pack.blobs[sha256].part(offset, CHUNK))
        self._outbox.put(saved)
