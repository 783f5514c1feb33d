"""Calls into libramet, and what comes back: handles, text, errors and the log."""

import atexit
import contextlib
import ctypes
import json
import logging
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._structs import LogCallback

_library = ctypes.CDLL(
    os.environ.get("RAMET_LIBRARY") or str(Path(__file__).with_name("libramet.so"))
)
_library.ramet_last_error.restype = ctypes.c_char_p
_library.ramet_version.restype = ctypes.c_char_p


class RametError(Exception):
    """Also a ValueError for bad arguments or data, an OSError for files, or a MemoryError."""


class InputError(RametError, ValueError):
    pass


class FileError(RametError, OSError):
    pass


class OutOfMemoryError(RametError, MemoryError):
    pass


class RametWarning(UserWarning):
    """Something asked for is not done, or a result is probably not what was meant."""


# Takes "info", "warning" or "alert", and the message. An alert is raised as a RametWarning.
Listener = Callable[[str, str], None]


class _ThreadState(threading.local):
    def __init__(self) -> None:
        # Of the current call. A warning may raise, and so must wait for the call's end.
        self.alerts: list[str] = []
        self.listener: Listener | None = None


_thread = _ThreadState()

_ERRORS: dict[int, type[RametError]] = {
    1: InputError,
    2: InputError,
    3: FileError,
    5: OutOfMemoryError,
}


def encode(text: str) -> bytes:
    if "\0" in text:
        raise InputError(f"{text[:40]!r} holds a null character")
    return text.encode(errors="surrogateescape")


def _as_argument(value: Any) -> Any:
    if isinstance(value, int | np.integer):
        return ctypes.c_int64(int(value))
    if isinstance(value, str):
        return encode(value)
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, Handle):
        return value.pointer
    return ctypes.byref(value) if isinstance(value, ctypes.Structure) else value


def warn(message: str) -> None:
    """As a warning at the user's line."""
    if _thread.listener is not None:
        return _thread.listener("alert", message)
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RametWarning, stacklevel=level)


def call(function: str, *arguments: Any) -> None:
    """Integers go as 64 bits, and arrays and structs by address."""
    status = getattr(_library, f"ramet_{function}")(*map(_as_argument, arguments))
    alerts, _thread.alerts = _thread.alerts, []
    if status != 0:
        message = _library.ramet_last_error().decode(errors="replace")
        raise _ERRORS.get(status, RametError)(message)
    for alert in alerts:
        warn(alert)


def call_for_text(function: str, *arguments: Any) -> str:
    text = ctypes.c_char_p()
    try:
        call(function, *arguments, ctypes.byref(text))
        return (text.value or b"").decode(errors="surrogateescape")
    finally:
        _library.ramet_text_free(text)


def call_for_count(function: str, *arguments: Any) -> int:
    count = ctypes.c_int64()
    call(function, *arguments, ctypes.byref(count))
    return count.value


class Handle:
    """Owns what `function` makes through its last argument, and keeps `borrowed` alive.

    Without a function, it owns whatever its `pointer` is set to.
    """

    def __init__(
        self, kind: str, function: str | None = None, *arguments: Any, borrowed: Any = None
    ) -> None:
        self.pointer = ctypes.c_void_p()
        self.borrowed = borrowed
        # Not at exit, when other threads may still be using it.
        weakref.finalize(self, getattr(_library, f"ramet_{kind}_free"), self.pointer).atexit = False
        if function is not None:
            call(function, *arguments, ctypes.byref(self.pointer))

    @classmethod
    def at(cls, kind: str, address: int | None, borrowed: Any = None) -> "Handle":
        handle = cls(kind, borrowed=borrowed)
        handle.pointer.value = address
        return handle


def pointers_to(handles: Sequence[Handle]) -> Any:
    return (ctypes.c_void_p * len(handles))(*(handle.pointer for handle in handles))


def version() -> str:
    return str(_library.ramet_version().decode())


def devices() -> list[dict[str, Any]]:
    """The OpenCL devices, with their `name`, `kind`, `platform_id`, `device_id` and more."""
    return list(json.loads(call_for_text("devices"))["devices"])


_logger: logging.Logger | None = None


def register_logger(logger: logging.Logger | None) -> None:
    """Sends the log there, or with None to standard error. `verbosity` says what is logged."""
    global _logger
    _logger = logger


def log(message: str, is_warning: bool = False) -> None:
    if _thread.listener is not None:
        _thread.listener("warning" if is_warning else "info", message)
    elif _logger is None:
        print("warning: " * is_warning + message, file=sys.stderr)
    else:
        (_logger.warning if is_warning else _logger.info)(message)


@contextlib.contextmanager
def messages_to(listener: Listener) -> Iterator[None]:
    """Gives it this thread's log and warnings, for `show_message` in another process."""
    outer, _thread.listener = _thread.listener, listener
    try:
        yield
    finally:
        _thread.listener = outer


def silenced() -> contextlib.AbstractContextManager[None]:
    return messages_to(lambda *_: None)


def show_message(kind: str, message: str) -> None:
    if kind == "alert":
        warn(message)
    else:
        log(message, is_warning=kind == "warning")


_forward_log = LogCallback(lambda _, level, text: log(text.decode(errors="replace"), level < 1))
_keep_alert = LogCallback(lambda _, level, text: _thread.alerts.append(text.decode()))
for _setter, _callback in (("set_log_callback", _forward_log), ("set_alert_callback", _keep_alert)):
    call(_setter, _callback, None)
    atexit.register(call, _setter, None, None)
call("set_python", sys.executable or "")
