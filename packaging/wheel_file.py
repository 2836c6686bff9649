"""Pack an installed tree as a wheel, and print its path. Usage: wheel_file.py TREE PLATFORM FOLDER

The programs in bin/ become the wheel's scripts, so no Python starts with them. The rest is its
data, which an installer puts under the same prefix.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import re
import stat
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSION = re.findall(r"project\(perfgate VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
NAME = f"perfgate-{VERSION}"
INFO = f"{NAME}.dist-info"


def metadata() -> bytes:
    return (
        f"Metadata-Version: 2.2\nName: perfgate\nVersion: {VERSION}\n"
        "Summary: A gate for the performance of on-device ML inference\n"
        "Classifier: Operating System :: POSIX :: Linux\n"
        "Classifier: Programming Language :: C\n"
        "Description-Content-Type: text/markdown\n\n"
    ).encode() + (ROOT / "README.md").read_bytes()


def place_of(relative: Path) -> str:
    if relative.parent.name == "bin" and len(relative.parts) == 2:
        return f"{NAME}.data/scripts/{relative.name}"
    return f"{NAME}.data/data/{relative}"


def write(tree: Path, platform: str, folder: Path) -> Path:
    tag = f"py3-none-{platform}"
    path = folder / f"{NAME}-{tag}.whl"
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    rows.writerow([f"{INFO}/RECORD", "", ""])
    with zipfile.ZipFile(path, "w") as wheel:

        def add(name: str, content: bytes, is_program: bool = False) -> None:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if is_program else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            rows.writerow([name, f"sha256={digest.decode()}", len(content)])

        for file in sorted(filter(Path.is_file, tree.rglob("*"))):
            is_program = bool(file.stat().st_mode & stat.S_IXUSR)
            add(place_of(file.relative_to(tree)), file.read_bytes(), is_program)
        add(f"{INFO}/METADATA", metadata())
        header = f"Wheel-Version: 1.0\nGenerator: perfgate\nRoot-Is-Purelib: false\nTag: {tag}\n"
        add(f"{INFO}/WHEEL", header.encode())
        add(f"{INFO}/RECORD", record.getvalue().encode())
    return path


if __name__ == "__main__":
    print(write(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
