"""Write a zip whole or not at all, and never over a file that may be someone's work."""

import fnmatch
import io
import time
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path

from wavecheck.grading.disk import write_whole
from wavegrade.errors import Refusal


def require_replaceable(out: Path, telltale: str) -> None:
    """Refuse to overwrite `out`, unless it is an earlier zip of ours, with a member that matches `telltale`."""
    if not out.exists():
        return
    if out.is_file() and zipfile.is_zipfile(out):
        with zipfile.ZipFile(out) as archive:
            if fnmatch.filter(archive.namelist(), telltale):
                return
    raise Refusal(f"{out} exists already, and may hold someone's work. Name a new file.")


def write_zip(out: Path, members: Mapping[str, str | bytes], scripts: Collection[str] = ()) -> None:
    """Write a zip whole or not at all. The members that are named in `scripts` are executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            member.external_attr = (0o100755 if name in scripts else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    write_whole(out, buffer.getvalue())
