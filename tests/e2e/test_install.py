"""What `cmake --install` delivers works from any folder."""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import BINARY, REPORTS, environment, write_config


def output_of(*command, **how):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, **how)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not (BINARY.parent / "share/perfgate.1").exists():
        pytest.skip("the binary is not in a finished build folder")
    folder = tmp_path_factory.mktemp("a prefix")
    output_of("cmake", "--install", BINARY.parent, "--prefix", folder)
    return folder


def test_it_runs_a_model_through_a_link_from_elsewhere(prefix, model, tmp_path):
    link = tmp_path / "linked"
    link.symlink_to(prefix / "bin/perfgate")
    assert re.fullmatch(r"perfgate \d+\.\d+\.\d+\n", output_of(link, "--version"))
    config = write_config(tmp_path, [{"name": "net", "model": model("lookup")}])
    done = subprocess.run([link, "run", config], cwd=tmp_path, env=environment())
    out = tmp_path / "perfgate-out"
    assert done.returncode == 0 and set(REPORTS) <= set(os.listdir(out))
    assert json.loads((out / "result.json").read_text())["cases"][0]["inferences"] > 0


def test_the_manual_page_has_every_option(prefix, perfgate):
    page = output_of(
        "groff", "-man", "-ww", "-Tascii", "-P-cbu", prefix / "share/man/man1/perfgate.1"
    )
    for command in re.findall(r"^  (\w+)  ", perfgate("help").stdout, re.MULTILINE):
        assert f"perfgate {command}" in page
        for flag in re.findall(r"^  (--\S+)", perfgate("help", command).stdout, re.MULTILINE):
            assert flag in page


@pytest.mark.parametrize(
    ("typed", "offer"), [("pub", "publish"), ("publish --dry", "--dry-run"), ("help con", "config")]
)
@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_a_shell_completes(prefix, shell, typed, offer):
    if shell == "bash":
        script = f"source bash-completion/completions/perfgate; COMP_WORDS=(perfgate {typed})"
        script += f'; COMP_CWORD={len(typed.split())}; _perfgate; echo "${{COMPREPLY[@]}}"'
    else:
        script = f"source fish/vendor_completions.d/perfgate.fish; complete -C 'perfgate {typed}'"
    plain = ["--no-config"] if shell == "fish" else []
    assert output_of(shell, *plain, "-c", script, cwd=prefix / "share").split()[0] == offer


def test_zsh_completes(prefix):
    script = """
        zmodload zsh/zpty; zpty inner zsh -fi
        zpty -w inner 'fpath+=($PWD); autoload compinit; compinit -uD; bindkey -e'
        zpty -w inner 'perfgate() { echo got:$2 end }'
        zpty -w inner $'perfgate publ\\t--dry\\t'
        zpty -r inner seen '*got:-* end*'; print -r -- $seen; zpty -d inner
    """
    folder = prefix / "share/zsh/site-functions"
    assert "got:--dry-run end" in output_of("zsh", "-fc", script, cwd=folder, timeout=60)
