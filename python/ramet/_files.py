"""Files that Python writes by itself."""

import os
import uuid
from pathlib import Path


def write_bytes(filename: str | os.PathLike[str], content: bytes) -> None:
    """By rename, so that a failure leaves the old file whole."""
    path = Path(filename).resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(filename: str | os.PathLike[str], text: str) -> None:
    write_bytes(filename, text.encode(errors="replace"))
