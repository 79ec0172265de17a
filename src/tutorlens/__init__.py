"""How well does an AI maths tutor's reply teach, and which tutor wrote it?"""

from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Grade, Record, Result
from tutorlens.formats.reader import read
from tutorlens.graders.folder import load
from tutorlens.graders.model import Model
from tutorlens.version import __version__

__all__ = ["Grade", "Model", "Record", "Result", "TutorlensError", "__version__", "load", "read"]
