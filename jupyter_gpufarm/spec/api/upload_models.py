"""What a client and the server tell each other about the files of an upload."""

from pydantic import BaseModel

from ..code import Sha256


class Wanted(BaseModel):
    """The blobs that a launch or a revision needs."""

    sizes: dict[Sha256, int]
