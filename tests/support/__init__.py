"""Helpers for all test packages."""

from tests.support.processes import REPOSITORY, clean_environment
from tests.support.releases import release_path, sdist_path

__all__ = ["REPOSITORY", "clean_environment", "release_path", "sdist_path"]
