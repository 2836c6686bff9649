"""Make an installed tree stand alone: add perfgate's libraries, and their licences.

Usage: bundle.py TREE TOOLCHAIN STRIP [RECORD...]

TOOLCHAIN is a conda environment. Each RECORD describes a package that came into it from elsewhere.
`auditwheel repair` does not serve, since it would put a Python script in front of the program.
"""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# Not under lib/, which `pip install --target` leaves out.
LIBRARIES = "libexec/perfgate"
LICENCES = "share/doc/perfgate/licenses"
# The second is where they lie in a wheel that is only unpacked, which is how auditwheel sees it.
SEARCH_PATH = f"$ORIGIN/../{LIBRARIES}:$ORIGIN/../data/{LIBRARIES}"
GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread|resolv)|ld-linux-.*)\.so\.\d")
ON_EVERY_SYSTEM = "libgcc_s.so.1"
# Libraries read settings and plug-ins from under their prefix. Only root could make this one.
NOWHERE = b"/nonexistent"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    origin: str
    licence_folder: Path


def packages_by_file(records: list[Path]) -> dict[str, Package]:
    packages = {}
    for path in records:
        record = json.loads(path.read_text())
        package = Package(
            record["name"],
            record["version"],
            record["license"],
            record.get("origin") or f"conda-forge, build {record['build']}",
            Path(
                record.get("license_folder") or f"{record['extracted_package_dir']}/info/licenses"
            ),
        )
        packages.update(dict.fromkeys(record["files"], package))
    return packages


def private_name(soname: str) -> str:
    """Under its usual name, a library could stand in for the user's, or the user's for it."""
    return soname.replace(".so", "-perfgate.so", 1)


def without_prefix(content: bytes, prefix: bytes) -> bytes:
    """Rewrite each C string that names the prefix, and keep every offset."""
    return re.sub(
        re.escape(prefix) + b"[^\0]*",
        lambda text: text[0].replace(prefix, NOWHERE).ljust(len(text[0]), b"\0"),
        content,
    )


class Bundler:
    def __init__(self, tree: Path, toolchain: Path, strip: str) -> None:
        self.tree, self.toolchain, self.strip = tree, toolchain, strip
        self.bundled: set[str] = set()

    def patchelf(self, *arguments: str | Path) -> str:
        return subprocess.check_output([self.toolchain / "bin/patchelf", *arguments], text=True)

    def needs_of(self, path: Path) -> list[str]:
        names = self.patchelf("--print-needed", path).split()
        return [name for name in names if not GLIBC.fullmatch(name) and name != ON_EVERY_SYSTEM]

    def copy(self, source: Path, destination: Path) -> None:
        destination.write_bytes(without_prefix(source.read_bytes(), bytes(self.toolchain)))
        subprocess.run([self.strip, "--strip-unneeded", destination], check=True)
        self.patchelf("--remove-rpath", destination)

    def add_needs(self, path: Path, search_path: str) -> None:
        needs = self.needs_of(path)
        for soname in needs:
            self.patchelf("--replace-needed", soname, private_name(soname), path)
            if soname not in self.bundled:
                self.add_library(soname)
        if needs:
            self.patchelf("--set-rpath", search_path, path)

    def add_library(self, soname: str) -> None:
        self.bundled.add(soname)
        path = self.tree / LIBRARIES / private_name(soname)
        path.parent.mkdir(parents=True, exist_ok=True)
        self.copy(self.toolchain / "lib" / soname, path)
        self.patchelf("--set-soname", path.name, path)
        self.add_needs(path, "$ORIGIN")

    def add_programs(self) -> None:
        program, probe = self.tree / "bin/perfgate", self.tree / "bin/perfgate-probe"
        if needs := self.needs_of(probe):
            sys.exit(f"the probe needs {', '.join(needs)}, which could clash with a runtime's own")
        self.copy(probe, probe)
        self.copy(program, program)
        self.add_needs(program, SEARCH_PATH)


def add_licences(folder: Path, packages: dict[str, Package], sonames: set[str]) -> None:
    rows = []
    for soname in sorted(sonames):
        package = packages[f"lib/{soname}"]
        if package.licence_folder.is_dir():
            shutil.copytree(package.licence_folder, folder / package.name, dirs_exist_ok=True)
        elif package.licence != "blessing":  # SQLite is in the public domain.
            sys.exit(f"{soname} has no licence in '{package.licence_folder}', so it cannot ship")
        cells = private_name(soname), package.name, package.version, package.licence, package.origin
        rows.append(f"| {' | '.join(cells)} |\n")
    (folder / "README.md").write_text(
        f"# Bundled libraries\n\nThey are in `{LIBRARIES}/`, and each package's licence is in the "
        "folder of its name here.\nThey were stripped and renamed, and their built-in folders were "
        "changed. You may replace any\nof them by another build, under the same file name. Each "
        "package's recipe names its source.\n\n"
        "| File | Package | Version | Licence | From |\n|---|---|---|---|---|\n" + "".join(rows)
    )


def main(tree: str, toolchain: str, strip: str, *records: str) -> None:
    bundler = Bundler(Path(tree), Path(toolchain), strip)
    bundler.add_programs()
    packages = packages_by_file([*Path(toolchain).glob("conda-meta/*.json"), *map(Path, records)])
    add_licences(Path(tree, LICENCES), packages, bundler.bundled)


if __name__ == "__main__":
    main(*sys.argv[1:])
