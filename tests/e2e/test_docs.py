"""The documents and example configs say what the program does."""

import json
import re
import shutil

import jsonschema
import pytest
import yaml
from harness import ROOT
from manual import blocks_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = sorted((ROOT / "configs").glob("*.yaml"))
SCHEMA = json.loads((ROOT / "configs/perfgate.schema.json").read_text())
VALIDATOR = jsonschema.validators.validator_for(SCHEMA)(SCHEMA)


def test_the_reference_page_is_current(perfgate):
    written = perfgate("help", "config", "--markdown").stdout
    assert (ROOT / "docs/config-reference.md").read_text() == written


def test_the_schema_is_current(perfgate):
    written = perfgate("help", "config", "--schema").stdout
    assert (ROOT / "configs/perfgate.schema.json").read_text() == written
    VALIDATOR.check_schema(SCHEMA)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_config_is_valid(perfgate, models, example, tmp_path):
    VALIDATOR.validate(yaml.safe_load(example.read_text()))
    if "Change the paths to yours" in example.read_text():
        for name in re.findall(r"(?:model|library): ([\w./]+)", example.read_text()):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        example = shutil.copy(example, tmp_path)
    done = perfgate("run", example, "--dry-run")
    assert done.returncode == 0, done.stderr


def test_every_command_and_check_is_documented(perfgate):
    manual = "".join(page.read_text() for page in PAGES if page.name != "config-reference.md")
    commands = re.findall(r"^  (\w+)  ", perfgate("help").stdout, re.MULTILINE)
    schema = json.loads(perfgate("help", "config", "--schema").stdout)
    checks = list(schema["properties"]["gates"]["properties"])
    assert "run" in commands and "latency" in checks
    assert [name for name in commands if f"perfgate {name}" not in manual] == []
    assert [name for name in checks if f"`{name}`" not in manual] == []


def test_every_exit_status_is_documented(perfgate):
    statuses = re.findall(r"EXIT_\w+ = (\d+)", (ROOT / "cli/command.h").read_text())
    page = (ROOT / "docs/reference/commands.md").read_text()
    table = page.partition("## Exit status")[2].partition("\n## ")[0]
    assert re.findall(r"^\| (\d+) \|", table, re.MULTILINE) == statuses != []
    assert all(re.search(rf"\b{status} \w", perfgate("help").stdout) for status in statuses[:5])


def test_every_command_line_in_the_manual_names_real_flags(perfgate):
    manual = "".join(page.read_text() for page in PAGES).replace("\\\n", " ")
    commands = re.findall(r"^  (\w+)  ", perfgate("help").stdout, re.MULTILINE)
    for command in commands:
        known = perfgate("help", command).stdout + "--help "
        lines = re.findall(rf"perfgate {command} ([^`#|;\n]*)", manual)
        used = {flag for line in lines for flag in re.findall(r"--[a-z-]+", line)}
        assert [flag for flag in used if f"{flag} " not in known] == [], command


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    paths = [page.relative_to(index.parent) for page in PAGES[1:] if page != index]
    assert [path for path in paths if f"({path})" not in index.read_text()] == []
    assert "(docs/README.md)" in (ROOT / "README.md").read_text()


def as_config(text):
    """A page may show a whole config, a list of benchmarks, or a few keys of one."""
    shown = json.loads(json.dumps(yaml.safe_load(text), default=str))  # JSON has no dates.
    if isinstance(shown, list):
        return {"benchmarks": shown}
    if set(shown) & {"benchmarks", "targets", "waivers", "slices"}:
        return shown
    return {"benchmarks": [{"name": "shown", **shown}]}


def test_every_config_in_the_manual_fits_the_schema():
    blocks = [(page.name, block) for page in PAGES for block in blocks_of(page)]
    configs = [
        (name, as_config(block.text))
        for name, block in blocks
        if block.language == "yaml" and not re.search(r"uses:|include:", block.text)
    ]
    assert len(configs) > len(EXAMPLES)
    errors = [(name, e.message) for name, config in configs for e in VALIDATOR.iter_errors(config)]
    assert errors == []


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda path: str(path.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        if not path.exists():
            broken.append(target)
        elif anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            if anchor not in (
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ):
                broken.append(f"{target}#{anchor}")
    assert broken == []
