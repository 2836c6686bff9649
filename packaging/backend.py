"""The hooks of PEP 517, for `pip install git+URL`. They build against this machine's libraries."""

from __future__ import annotations

import io
import platform
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import wheel_file
from wheel_file import INFO, NAME, ROOT


def starts(tool: str) -> bool:
    """Being on the PATH is not enough: a tool from PyPI cannot start in pip's isolation."""
    try:
        return subprocess.run([tool, "--version"], capture_output=True).returncode == 0
    except OSError:
        return False


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    if sys.platform != "linux":
        sys.exit("perfgate runs only on Linux; install it in a Linux container or machine")
    return [tool for tool in ("cmake", "ninja") if not starts(tool)]


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    Path(metadata_directory, INFO).mkdir()
    Path(metadata_directory, INFO, "METADATA").write_bytes(wheel_file.metadata())
    return INFO


def configure(folder: str) -> None:
    # A compiler newer than ours may warn of more, which must not stop a user's installation.
    options = ["-G", "Ninja", "-DPERFGATE_WARNINGS_AS_ERRORS=OFF"]
    if subprocess.run(["cmake", "-S", ROOT, "-B", folder, *options]).returncode != 0:
        packages = " ".join((ROOT / "packaging/debian-packages.txt").read_text().split())
        sys.exit(
            "perfgate cannot be compiled here, for the reason above. Install a built wheel, which "
            "needs nothing else; or, on Debian or Ubuntu, run this and try again:\n"
            f"  sudo apt-get install {packages}"
        )


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory(prefix="build-", dir=ROOT) as folder:
        tree = Path(folder, "tree")
        configure(folder)
        subprocess.run(["cmake", "--build", folder], check=True)
        subprocess.run(["cmake", "--install", folder, "--prefix", tree, "--strip"], check=True)
        return wheel_file.write(tree, f"linux_{platform.machine()}", Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    path = Path(sdist_directory, f"{NAME}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for name in filter(None, tracked.split("\0")):
            archive.add(ROOT / name, f"{NAME}/{name}")
        entry = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        entry.size = len(wheel_file.metadata())
        archive.addfile(entry, io.BytesIO(wheel_file.metadata()))
    return path.name
