"""Holds every result that perfgate writes or prints in a test to configs/result.schema.json."""

import json
from contextlib import suppress
from pathlib import Path

import jsonschema_rs

SCHEMA = json.loads((Path(__file__).parents[2] / "configs/result.schema.json").read_text())
# These hand on what they read, a test's own damage included.
COMMANDS_THAT_COPY = {"report", "compare"}


def closed(schema):
    """Users must allow for keys that come later, but perfgate may write none that is unlisted."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items()}
    if schema.get("type") == "object" and "additionalProperties" not in schema:
        copy["unevaluatedProperties"] = False
    return copy


PUBLISHED = jsonschema_rs.Draft202012Validator(SCHEMA)
STRICT = jsonschema_rs.Draft202012Validator(closed(SCHEMA))


def assert_fits(result, source="the result"):
    if STRICT.is_valid(result):
        return
    errors = sorted(STRICT.iter_errors(result), key=lambda error: -len(error.instance_path))
    lines = [f"{'.'.join(map(str, each.instance_path))}: {each.message:.200}" for each in errors]
    raise AssertionError("\n".join([f"{source} breaks configs/result.schema.json", *lines[:5]]))


def as_result(text):
    """None for any other text. A webhook's body has no `groups`, and a result always has."""
    if text and '"groups"' in text and '"verdict"' in text:
        with suppress(ValueError, RecursionError):
            found = json.loads(text)
            return found if isinstance(found, dict) and "cases" in found else None
    return None


def read(path):
    with suppress(OSError):
        return path.read_text(errors="replace") if path.is_file() else None
    return None


def version_of(path):
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_dev, status.st_ino, status.st_mtime_ns
    return None


seen = set()


def check_file(path):
    version = version_of(path)
    if version not in seen and (result := as_result(read(path))):
        seen.add(version)
        assert_fits(result, path)


def is_unfit(path):
    try:
        return not STRICT.is_valid(json.loads(read(path)))
    except TypeError:
        return False
    except (ValueError, RecursionError):
        return True


class Watch:
    """Made before a command starts. Any of its words may name the folder that it writes."""

    def __init__(self, args, cwd):
        words = [str(word).removeprefix("--out=") for word in args]
        places = [Path(cwd or ".", word) for word in [*words, "perfgate-out"]]
        files = [place if place.suffix == ".json" else place / "result.json" for place in places]
        self.before = {path: version_of(path) for path in files}
        self.copies_damage = bool(COMMANDS_THAT_COPY & {*words[:1]}) and any(map(is_unfit, files))

    def check(self, stdout):
        written = [path for path, version in self.before.items() if version_of(path) != version]
        if self.copies_damage:
            seen.update(map(version_of, written))
            return
        for path in written:
            check_file(path)
        if isinstance(stdout, str) and (result := as_result(stdout)):
            assert_fits(result, "standard output")
