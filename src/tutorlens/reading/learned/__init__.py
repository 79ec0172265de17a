"""The bundled reader of what people do in words. tools/train_reader.py fits it."""

from pathlib import Path

FOLDER = Path(__file__).parent.parent.parent / "bundled" / "reader"
