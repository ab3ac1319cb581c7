"""Start instrumenting a process that a driver launched: hello first, patches on import."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from twinstrument.catalog.copies import Copy, importable_copy, matching_target
from twinstrument.catalog.distributions import Distribution, distribution_named, distributions
from twinstrument.catalog.settings import cache_folder
from twinstrument.catalog.targets import Target
from twinstrument.channel import census, control, crashes, detaching, diagnostics
from twinstrument.errors import UserError
from twinstrument.loader.patching.bundles import bundle_for
from twinstrument.loader.patching.cache import Bundle
from twinstrument.loader.patching.finder import finder, require_not_imported
from twinstrument.probes import outlet

_is_injected = False

preloaded: dict[str, str] = {}
"""The frameworks that a template process patched before it forked this one, with their versions."""


def is_connected() -> bool:
    return outlet.consumer is not None


def start(frameworks: Sequence[str], app_folder: str | None = None) -> bool:
    """Connect and set the hook. `app_folder` is about to become `sys.path[0]`."""
    if _is_injected:
        return is_connected()
    # Taken out at once, so that no child process inherits them, whatever happens next.
    endpoint = os.environ.pop("TERMWRIGHT_ENDPOINT")
    token = os.environ.pop("TERMWRIGHT_TOKEN")
    try:
        if os.name != "posix":
            raise UserError("twinstrument supports Linux and macOS only")
        control.connect()
        if control.channel is not None:
            crashes.watch()
        _Instrumenter(frameworks, app_folder).start(endpoint, token)
    except Exception as error:
        diagnostics.log_uninstrumented(_describe(error))
    return is_connected()


def start_injected(variables: Mapping[str, str], app_folder: str | None) -> None:
    """Connect and set the hook, in one of the many processes that our own driver admits."""
    global _is_injected
    _is_injected = True
    endpoint, token = variables["TERMWRIGHT_ENDPOINT"], variables["TERMWRIGHT_TOKEN"]
    control.connect(variables[control.ENDPOINT_VARIABLE])
    crashes.watch()
    census.start(variables[control.ENDPOINT_VARIABLE])

    def connect_again() -> None:
        control.connect(variables[control.ENDPOINT_VARIABLE])
        census.start(variables[control.ENDPOINT_VARIABLE])
        instrumenter.open_session()

    try:
        instrumenter = _Instrumenter([], app_folder)
        instrumenter.start(endpoint, token)
        if "TWINSTRUMENT_CHILDREN" in variables:
            detaching.at_fork(after_in_child=connect_again)
    except Exception as error:
        diagnostics.log_uninstrumented(_describe(error))


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else f"twinstrument failed with {error!r}"


class _Instrumenter:
    def __init__(self, frameworks: Sequence[str], app_folder: str | None) -> None:
        self._chosen = {distribution_named(name).framework for name in frameworks}
        self._app_folder = app_folder
        # Read now: the app may change its directory, environment and path before it imports.
        self._cache = cache_folder()
        self._project_folders = (Path.cwd(), Path(app_folder or sys.path[0]).absolute())
        launched = app_folder is not None or sys.flags.safe_path
        self._import_path = [os.path.abspath(each) for each in sys.path[0 if launched else 1 :]]
        self._targets: dict[Path, Target] = {}  # by the package's folder
        self._announced = dict(preloaded)  # framework -> version, as in hello

    def start(self, endpoint: str, token: str) -> None:
        self._address = endpoint, token
        wanted = [d for d in distributions() if not self._chosen or d.framework in self._chosen]
        for distribution in wanted:
            if not distribution.is_addon and (target := self._installed_target(distribution)):
                self._announced[distribution.framework] = target.version
        if self._announced:
            self.open_session()
            if outlet.consumer is None:
                return
        else:
            diagnostics.log("not connecting: no certified framework is ready to be patched")
        for distribution in distributions():
            if preloaded and distribution.name in outlet.quirks:
                diagnostics.log(f"instrumented {distribution.name} in a template process")
                continue
            finder.watch(distribution, self._decide)
            if distribution.package in sys.modules:
                finder.settle(distribution.package)

    def open_session(self) -> None:
        if self._announced:
            from twinstrument.publishing import start as start_session

            outlet.consumer = start_session(*self._address, self._announced)

    def _installed_target(self, distribution: Distribution) -> Target | None:
        if distribution.package in sys.modules:
            return None
        app_folders = [] if self._app_folder is None else [self._app_folder]
        sys.path[:0] = app_folders
        try:
            copy = importable_copy(distribution)
        finally:
            del sys.path[: len(app_folders)]
        # A mismatch is reported only if the app goes on to import the framework.
        with contextlib.suppress(UserError):
            return self._target(copy) if copy else None
        return None

    def _target(self, copy: Copy) -> Target:
        if copy.root not in self._targets:
            self._targets[copy.root] = matching_target(copy, *self._project_folders)
        return self._targets[copy.root]

    def _decide(self, copy: Copy) -> Bundle | None:
        """Return the code to serve for a copy, or None. It never raises into the app's `import`."""
        distribution = copy.distribution
        if self._chosen and distribution.framework not in self._chosen:
            diagnostics.log(f"{copy.label} is left untouched, as another framework was chosen")
            return None
        try:
            bundle = self._bundle(copy)
        except Exception as error:
            if distribution.is_addon:
                diagnostics.log_no_items(distribution.name, _describe(error))
            else:
                diagnostics.log_uninstrumented(_describe(error))
            return None
        diagnostics.log(f"instrumented {copy.label} from {copy.root}")
        return bundle

    def _bundle(self, copy: Copy) -> Bundle:
        distribution = copy.distribution
        target = self._target(copy)
        if distribution.is_addon:
            host = distribution_named(distribution.framework)
            finder.settle(host.package)
            if host.name not in outlet.quirks:
                raise UserError(f"{host.name} is not instrumented")
        elif self._announced.get(distribution.framework) != target.version:
            if not _is_injected or distribution.package in sys.modules:
                raise UserError(self._why_not_announced(copy))
            # The app has changed its import path. Our own driver admits a probe at any time.
            is_first = not self._announced
            self._announced[distribution.framework] = target.version
            if is_first:
                self.open_session()
        if not is_connected():
            raise UserError(f"the session ended before {distribution.name} was imported")
        control.send("building", active=True)
        try:
            bundle = bundle_for(copy, target, self._cache, self._import_path)
        except UserError as refusal:
            command = f"twinstrument certify {distribution.name}=={target.version}"
            raise UserError(f"{copy.label} did not build; run `{command}`: {refusal}") from None
        finally:
            control.send("building", active=False)
        require_not_imported(copy, bundle)
        return bundle

    @staticmethod
    def _why_not_announced(copy: Copy) -> str:
        if copy.distribution.package in sys.modules:
            return (
                f"{copy.label} was imported before twinstrument.install(); call install() first, "
                "or start the app with `python -m twinstrument.run`"
            )
        return (
            f"the app changed its import path and found {copy.label}, which hello did not name; "
            f"put it on PYTHONPATH before the launch: {copy.root.parent}"
        )
