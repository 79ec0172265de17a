"""What does an AI maths tutor do wrong, how well does each reply teach, and which tutor wrote it?"""

import os

# These libraries report to their makers unless this is set before they load. Child processes inherit it.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

from tutorlens.auditing.auditor import audit
from tutorlens.core.errors import TutorlensError
from tutorlens.core.lessons import Audit, Lesson
from tutorlens.core.records import Grade, Record, Result
from tutorlens.formats.lessons import read_lessons
from tutorlens.formats.reader import read
from tutorlens.graders.folder import load
from tutorlens.graders.model import Model
from tutorlens.training.research import crossval, evaluate, train, write_submission
from tutorlens.version import __version__

__all__ = [
    "Audit",
    "Grade",
    "Lesson",
    "Model",
    "Record",
    "Result",
    "TutorlensError",
    "__version__",
    "audit",
    "crossval",
    "evaluate",
    "load",
    "read",
    "read_lessons",
    "train",
    "write_submission",
]
