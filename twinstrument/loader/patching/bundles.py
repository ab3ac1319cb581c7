"""Get the patched code of a copy: from the cache, or from a build."""

from __future__ import annotations

import json
import marshal
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from twinstrument.catalog.copies import Copy
from twinstrument.catalog.files import PACKAGE
from twinstrument.catalog.targets import Target
from twinstrument.channel import diagnostics, injector
from twinstrument.errors import UserError
from twinstrument.loader.patching.cache import Bundle, CacheEntry
from twinstrument.loader.patching.compiling import compile_rewritten

_BUILD_TIMEOUT_SECONDS = 120
REFUSED_STATUS = 3


def bundle_for(copy: Copy, target: Target, cache: Path, import_path: Sequence[str]) -> Bundle:
    """Return the patched code of a copy, which is built if the cache lacks it.

    `import_path` is where a build finds libcst: `sys.path` without the app's own folder.
    """
    entry = CacheEntry(cache, copy.distribution, target)
    try:
        return entry.read()
    except OSError as miss:
        cause = "no entry" if isinstance(miss, FileNotFoundError) else miss
        diagnostics.log(f"cache miss for {target.label}: {cause}")
    with entry.turn_to_build():
        try:
            return entry.read()
        except OSError:
            request = {"root": str(copy.root), "target": target.to_json()}
            sources, quirks = marshal.loads(ask_worker("build", request, import_path))
        modules = {file: compile_rewritten(file, *pair) for file, pair in sources.items()}
        bundle = Bundle(modules, quirks)
        diagnostics.log(f"built {target.label}")
        try:
            entry.write(bundle)
        except OSError as error:
            diagnostics.log(f"running {target.label} from memory, as the cache failed: {error}")
    return bundle


def ask_worker(job: str, request: object, import_path: Sequence[str]) -> bytes:
    """Run the codemod in a process of its own: the driver's interpreter, if it injected us.

    In the app's process, libcst and all that it imports could be shadowed by the app's modules,
    would be traced by its debugger or coverage, and would stay in its memory.
    """
    import subprocess

    ours = ("PYTHON", "COVERAGE_", "COV_CORE_", "TERMWRIGHT_")
    kept = ["PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"] + ["PYTHONHOME"] * (
        not injector.python
    )
    environment = {k: v for k, v in os.environ.items() if k in kept or not k.startswith(ours)}
    environment["PYTHONPATH"] = os.pathsep.join(
        [*(injector.path or import_path), str(PACKAGE.parent)]
    )
    try:
        worker = subprocess.run(
            [injector.python or sys.executable, "-P", "-m", "twinstrument.build.worker", job],
            input=json.dumps(request).encode(),
            capture_output=True,
            env=environment,
            timeout=_BUILD_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"the build did not run: {error}") from None
    if worker.returncode == 0 and worker.stdout:
        return worker.stdout
    complaint = worker.stderr.decode(errors="replace").strip()
    if worker.returncode == REFUSED_STATUS:
        raise UserError(complaint)
    last_line = complaint.rpartition("\n")[2]
    raise UserError(f"the build ended with status {worker.returncode}: {last_line}")
