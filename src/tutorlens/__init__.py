"""How well does an AI maths tutor's reply teach, and which tutor wrote it?"""

import os

# These libraries report to their makers unless this is set before they load. Child processes inherit it.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Grade, Record, Result
from tutorlens.formats.reader import read
from tutorlens.graders.folder import load
from tutorlens.graders.model import Model
from tutorlens.version import __version__

__all__ = ["Grade", "Model", "Record", "Result", "TutorlensError", "__version__", "load", "read"]
