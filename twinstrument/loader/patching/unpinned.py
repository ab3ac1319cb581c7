"""Patch a copy that need not be certified. The oracles judge a release this way."""

from __future__ import annotations

import json
import sys

from twinstrument.catalog.copies import Copy, importable_copy, matching_target
from twinstrument.catalog.distributions import distribution_named
from twinstrument.catalog.settings import cache_folder
from twinstrument.catalog.targets import Target, target_from_json
from twinstrument.errors import UserError
from twinstrument.loader.patching.bundles import ask_worker, bundle_for
from twinstrument.loader.patching.finder import finder, require_not_imported
from twinstrument.probes import outlet


def instrument(name: str, patch_set: str | None) -> None:
    distribution = distribution_named(name)
    if distribution.name in outlet.quirks:
        return
    if distribution.is_addon:
        instrument(distribution.framework, None)
    copy = importable_copy(distribution)
    if copy is None:
        raise UserError(f"{distribution.name} is not installed")
    try:
        target = matching_target(copy)
        if patch_set not in (None, target.patch_set):
            raise UserError("another patch set was asked for")
        bundle = bundle_for(copy, target, cache_folder(), sys.path)
    except UserError:
        bundle = bundle_for(copy, _fitted(copy, patch_set), cache_folder(), sys.path)
    require_not_imported(copy, bundle)
    finder.watch(distribution, lambda _: bundle)
    finder.settle(distribution.package)


def _fitted(copy: Copy, patch_set: str | None) -> Target:
    request = {"distribution": copy.distribution.name, "root": str(copy.root), "set": patch_set}
    return target_from_json(json.loads(ask_worker("fit", request, sys.path)))
