"""Open what `launch` is given as `stdin` and `stdout`."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from twinstrument.testing._process.environment import StrPath

Stdin = str | bytes | os.PathLike[str]


@contextmanager
def opened(
    stdin: Stdin | None, stdout: StrPath | None, folders: Sequence[Path]
) -> Iterator[tuple[int | None, int | None]]:
    """Yield the app's descriptors; None is the terminal. `folders` begin with its `cwd`."""
    if not isinstance(stdin, str | bytes | os.PathLike | None):
        raise TypeError(f"stdin= is text, bytes or a Path, not {stdin!r}")
    if not isinstance(stdout, str | os.PathLike | None):
        raise TypeError(f"stdout= is the path of a file, not {stdout!r}")
    with ExitStack() as stack:
        reader = writer = None
        if isinstance(stdin, os.PathLike):
            reader = stack.enter_context(_found(stdin, folders).open("rb")).fileno()
        elif stdin is not None:
            reader = _pipe_of(stdin.encode() if isinstance(stdin, str) else stdin)
            stack.callback(os.close, reader)
        if stdout is not None:
            path = folders[0] / stdout
            if reader and path.is_file() and os.path.samestat(path.stat(), os.fstat(reader)):
                raise ValueError(f"stdout= would empty {str(path)!r}, which is also stdin=")
            path.parent.mkdir(parents=True, exist_ok=True)
            writer = stack.enter_context(path.open("wb")).fileno()
        yield reader, writer


def _found(name: os.PathLike[str], folders: Sequence[Path]) -> Path:
    for folder in folders:
        if (folder / name).exists():
            return folder / name
    places = ", ".join(dict.fromkeys(str((folder / name).parent) for folder in folders))
    raise FileNotFoundError(f"stdin=: there is no {Path(name).name!r} in {places}")


def _pipe_of(data: bytes) -> int:
    """Return a pipe's reading end. The writing ends when all is read, or nobody is left to."""
    reader, writer = os.pipe()

    def write() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        with suppress(BrokenPipeError), open(writer, "wb") as pipe:
            pipe.write(data)

    threading.Thread(target=write, name="twinstrument-stdin", daemon=True).start()
    return reader
