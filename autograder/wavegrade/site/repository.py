"""The course's repository: where its files can be read, installed from, and opened in Colab."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from wavegrade.errors import Refusal

HOST_PACKAGE = "packaging/host"
PICTURES = (".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp")
BRANCH = "gh-pages"
"""Colab opens notebooks only from a branch on GitHub, so the Pages workflow pushes the site to this one too."""

_GITHUB = "https://github.com/"


@dataclass(frozen=True)
class Repository:
    """A git repository, by the address of its front page."""

    address: str

    @property
    def on_github(self) -> bool:
        """Whether it is on GitHub."""
        return self.address.startswith(_GITHUB)

    @property
    def install(self) -> str:
        """The notebook command that makes the light install from it."""
        return f'%pip install --quiet "git+{self.address}#subdirectory={HOST_PACKAGE}"'

    def file(self, path: str) -> str | None:
        """Return the address of a file's page, or of a picture itself. Return None on any host but GitHub."""
        view = "raw" if path.lower().endswith(PICTURES) else "blob"
        return f"{self.address}/{view}/HEAD/{quote(path)}" if self.on_github else None

    def in_colab(self, path: str) -> str | None:
        """Return the link that opens a notebook of the published site in Colab."""
        name = self.address.removeprefix(_GITHUB)
        link = f"https://colab.research.google.com/github/{name}/blob/{BRANCH}/{quote(path)}"
        return link if self.on_github else None


def read_address(text: str) -> Repository:
    """Return the repository at an address as a browser shows it, or as `git remote -v` does."""
    address = re.sub(r"^(?:ssh://)?git@([\w.-]+)[:/]", r"https://\1/", text.strip().removeprefix("git+"))
    address = re.sub(r"^(https?://)?(www\.)?github\.com/", _GITHUB, address, flags=re.I).rstrip("/")
    example = f"Give the address of the repository's front page, such as {_GITHUB}OWNER/wavefronts."
    if re.match(r"\w+://[^/]*@", address):
        raise Refusal(f"The address holds a user name or a token, which the site would publish. {example}")
    if address.startswith(_GITHUB):
        address = address.removesuffix(".git")
        if address.count("/") != 4:
            raise Refusal(f"{text!r} is not a repository on GitHub. {example}")
    # It goes into a shell command, so nothing that a shell would act on is let through.
    if not re.fullmatch(r"https?://[\w.-]+(:\d+)?(/[\w.~-]+)+", address, re.ASCII):
        raise Refusal(f"{text!r} is not the address of a repository. {example}")
    return Repository(address)
