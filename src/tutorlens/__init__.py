"""How well does an AI maths tutor's reply teach, and which tutor wrote it?"""

from tutorlens.errors import TutorlensError
from tutorlens.formats.reader import read
from tutorlens.models.folder import load
from tutorlens.models.model import Model
from tutorlens.records import Grade, Record, Result
from tutorlens.version import __version__

__all__ = ["Grade", "Model", "Record", "Result", "TutorlensError", "__version__", "load", "read"]
