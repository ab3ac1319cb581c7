"""Listing and unpacking releases. The index is a local folder."""

import io
import sys
import tarfile
import zipfile

import pytest

from twinstrument.build import index
from twinstrument.catalog.distributions import distribution_named
from twinstrument.errors import UserError

URWID = distribution_named("urwid")


def test_releases_are_listed_even_if_the_user_has_silenced_pip(tmp_path, monkeypatch):
    for version in ("2.1.2", "2.6.16", "9.0"):
        zipfile.ZipFile(tmp_path / f"urwid-{version}-py3-none-any.whl", "w").close()
    for name, value in {"QUIET": 1, "NO_INDEX": 1, "FIND_LINKS": tmp_path}.items():
        monkeypatch.setenv(f"PIP_{name}", str(value))
    assert list(map(str, index.released_versions(URWID))) == ["2.6.16", "9.0"]


@pytest.mark.parametrize("answer", ["", "--json", '{"versions": 5, "as in": "--json"}'])
def test_an_answer_that_cannot_be_read_is_not_an_empty_index(monkeypatch, answer):
    pip = [sys.executable, "-I", "-S", "-c", f"print({answer!r})"]
    monkeypatch.setattr(index, "_pip_command", lambda: pip)
    with pytest.raises(UserError, match="pip's answer cannot be read"):
        index.released_versions(URWID)


def archive_of(folder, *members):
    with tarfile.open(folder / "source.tar.gz", "w:gz") as tar:
        for name, link in members:
            member = tarfile.TarInfo(name)
            if link:
                member.type, member.linkname = tarfile.SYMTYPE, link
            tar.addfile(member, io.BytesIO())
    return folder / "source.tar.gz"


def test_a_source_archive_writes_nothing_outside_its_folder(tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    linked = archive_of(tmp_path, ("top/link", str(outside)), ("top/link/file", None))
    top = index.unpack_source(linked, tmp_path / "out")
    assert ((top / "link/file").is_file(), (top / "link").is_symlink()) == (True, False)
    for name in ("top/../../outside/file", str(outside / "file")):
        with pytest.raises(UserError, match="leads outside"):
            index.unpack_source(archive_of(tmp_path, (name, None)), tmp_path / "out")
    assert not list(outside.iterdir())
