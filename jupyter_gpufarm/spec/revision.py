"""One frozen version of a sweep's code."""

from pydantic import BaseModel

from .code import Code
from .options.launch_options import Options


class Revision(BaseModel):
    """The code, and the options that it runs with. `GET sweeps/<name>/revisions` lists them."""

    code: Code
    options: Options
