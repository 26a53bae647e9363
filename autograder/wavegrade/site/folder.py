"""The folder that the site goes to. A new site replaces the files of the last one, and no others."""

import shutil
from pathlib import Path

from wavegrade.errors import Refusal

_LIST = ".wavegrade-site"


def require_ours(out: Path) -> None:
    """Raise Refusal unless `out` is new, empty, or a site that we wrote."""
    if out.exists() and not (out / _LIST).is_file() and (not out.is_dir() or any(out.iterdir())):
        raise Refusal(f"{out} exists already, and is not a site that wavegrade wrote. Name a new folder.")


def replace(out: Path, site: Path) -> None:
    """Copy `site` into `out`, and delete the files of the last site there."""
    listing = out / _LIST
    earlier = set(listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else set()
    for name in earlier.intersection(_files(out)):
        (out / name).unlink()
    out.mkdir(parents=True, exist_ok=True)
    listing.write_text("\n".join(_files(site)), encoding="utf-8")
    shutil.copytree(site, out, dirs_exist_ok=True)


def _files(folder: Path) -> list[str]:
    """Return the paths of all files below a folder, from that folder."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
