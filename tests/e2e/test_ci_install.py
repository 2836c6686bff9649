"""How the action and the GitLab template get perfgate and its runtimes. The packages here are
shaped like the real ones, but hold a script that starts the program under test."""

import hashlib
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from actions import ACTION, run_action, run_step, shell, template
from harness import BINARY, ROOT, write_config
from tls import AUTHORITY, UNSET, Files, save, secure

SCRIPT = f'#!/bin/sh\nexec "{BINARY}" "$@"\n'
STEM = f"perfgate-1.2.3-linux-{os.uname().machine}"
RELEASED = f"/team/perfgate/releases/download/v1.2.3/{STEM}.tar.gz"
PASSWORD = "opensesame0123"


def write_program(path, text):
    path.parent.mkdir(parents=True)
    path.write_text(text)
    path.chmod(0o755)


def tarball(folder, program=SCRIPT):
    write_program(folder / STEM / "bin/perfgate", program)
    return Path(shutil.make_archive(folder / STEM, "gztar", folder, STEM)).read_bytes()


@pytest.fixture
def server(tmp_path):
    with Files({RELEASED: "/moved", "/moved": tarball(tmp_path / "made")}) as files:
        secure(files)
        files.sha256 = hashlib.sha256(files.files["/moved"]).hexdigest()
        files.env = {**UNSET, "CURL_CA_BUNDLE": save(AUTHORITY, tmp_path / "authority.pem")}
        files.env |= {"PATH": "/usr/bin:/bin", "TMPDIR": tmp_path}
        yield files


@pytest.fixture
def install(server, tmp_path):
    """Runs the action's first step, with `server` in the place of github.com. Says what it did."""
    action, job, added = tmp_path / "action", tmp_path / "a job", tmp_path / "path"
    write_program(action / "packaging/install", '#!/bin/sh\nmkdir -p "$1" && touch "$1/built"\n')
    (action / "ci").symlink_to(ROOT / "ci")
    job.mkdir()
    step = dict(ACTION["runs"]["steps"][0])
    step["run"] = step["run"].replace("https://github.com", server.url)

    def run(ref="v1.2.3", env=None, **inputs):
        context = {"github.action_repository": "team/perfgate", "github.action_ref": ref}
        context |= {f"inputs.{name}": value for name, value in inputs.items()}
        variables = {"GITHUB_SERVER_URL": server.url, "GITHUB_ACTION_PATH": action, **server.env}
        variables |= {"RUNNER_TEMP": job, "GITHUB_PATH": added, **(env or {})}
        if run_step(step, job, context, variables)[0] != 0:
            return "failed"
        if not added.exists():
            return "nothing"
        if (job / "perfgate/built").exists():
            return "compiled"
        (program,) = Path(added.read_text().strip()).iterdir()
        assert subprocess.check_output([program, "--version"]).startswith(b"perfgate ")
        return "installed"

    return run


def test_a_tag_installs_its_release(install):
    assert install() == "installed"


@pytest.mark.parametrize("ref", ["main", "v9.9.9", ""])
def test_with_no_release_it_compiles_and_says_so(install, capfd, ref):
    assert install(ref) == "compiled" and "::warning" in capfd.readouterr().out


def test_a_release_that_does_not_run_here_is_compiled(install, server, tmp_path):
    server.files["/moved"] = tarball(tmp_path / "foreign", "#!/bin/sh\nexit 126\n")
    assert install() == "compiled"


def test_a_namesake_on_another_server_is_not_trusted(install, server):
    with Files(server.files) as other:
        assert install(env={"GITHUB_SERVER_URL": secure(other)}) == "compiled" and not other.asked


def test_one_on_path_is_used_unless_a_package_is_named(install, server):
    env = {"PATH": f"{BINARY.parent}:/usr/bin:/bin"}
    assert install(env=env) == "nothing" and not server.asked
    assert install(env=env, package=server.url + RELEASED, sha256=server.sha256) == "installed"


def test_a_wheel_is_installed_from_a_file(install, tmp_path):
    path = tmp_path / "a job/perfgate-1.2.3-py3-none-any.whl"
    program = zipfile.ZipInfo("perfgate-1.2.3.data/scripts/perfgate")
    program.external_attr = 0o100755 << 16
    about = {"METADATA": "Metadata-Version: 2.1\nName: perfgate\nVersion: 1.2.3\n", "RECORD": ""}
    about["WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(program, SCRIPT)
        for name, text in about.items():
            wheel.writestr(f"perfgate-1.2.3.dist-info/{name}", text)
    assert install(package=path.name) == "installed"


@pytest.mark.parametrize(
    ("path", "inputs", "certificate", "words"),
    [
        (RELEASED, {"sha256": "a" * 64}, "good", "correct the package or the sha256"),
        (RELEASED, {}, "untrusted", "could not be downloaded"),
        ("/absent.tar.gz", {}, "good", "could not be downloaded"),
        ("/page.tar.gz", {}, "good", "is not a whole tarball"),
        ("/perfgate.deb", {}, "good", "neither .whl nor .tar.gz"),
    ],
)
def test_a_named_package_that_is_wrong_fails_the_job(
    install, server, capfd, path, inputs, certificate, words
):
    server.files["/page.tar.gz"] = b"<html>Sign in"
    url = secure(server, certificate).replace("//", f"//me:{PASSWORD}@")
    assert install(package=f"{url}{path}?token={PASSWORD}", **inputs) == "failed"
    said = "".join(capfd.readouterr())
    assert words in said and PASSWORD not in said


def test_plain_http_needs_a_hash_and_a_hash_a_package(install, server):
    with Files(server.files) as plain:
        assert install(package=plain.url + RELEASED) == "failed" and not plain.asked
        assert install(sha256=server.sha256) == "failed"
        assert install(package=plain.url + RELEASED, sha256=server.sha256) == "installed"


def test_gitlab_installs_the_tarball(server, tmp_path):
    script = "\n".join([*template("gitlab-ci.yml")[".perfgate"]["before_script"], "perfgate help"])
    variables = {**server.env, "PERFGATE_PACKAGE": server.url + RELEASED}
    assert shell(script, tmp_path, {**variables, "PERFGATE_SHA256": server.sha256}) == 0
    assert shell(script, tmp_path, {**variables, "PERFGATE_SHA256": "a" * 64}) == 1


@pytest.fixture
def machine(tmp_path):
    """machine(wheels) empties the home, and gives the variables of a job that can get those."""
    home, folder = tmp_path / "home", tmp_path / "job"
    folder.mkdir()
    write_config(folder, [{"name": "idle", "command": ["true"], "trace": False}])

    def fresh(wheels=tmp_path):
        shutil.rmtree(home, ignore_errors=True)
        index = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels}
        return {"PERFGATE_HOME": home, "GITHUB_SERVER_URL": "https://github.com", **index}

    fresh.folder, fresh.library = folder, home / "runtimes/litert/2.3.0/libLiteRt.so"
    return fresh


def test_the_action_fetches_a_runtime_once(machine, wheel, tmp_path):
    def steps(variables):
        inputs = {"runtime": "litert==2.3.0\n", "cached_in": tmp_path / "cache"}
        statuses, _ = run_action(machine.folder, variables, **inputs)
        assert set(statuses.values()) == {0} and machine.library.exists()
        return [name.split()[0] for name in statuses if name.endswith("the runtimes")]

    assert steps(machine(wheel.parent)) == ["Restore", "Add", "Save"]
    offline = machine()
    assert steps(offline) == ["Restore"]
    machine.library.write_text("the job's own build")
    assert steps(offline) == ["Add"] and machine.library.read_text() == "the job's own build"


def test_what_the_action_caches_under_which_key(machine):
    (step,) = (step for step in ACTION["runs"]["steps"] if step.get("id") == "runtimes")

    def key(runtime, token="", **variables):
        context = {"inputs.runtime": runtime, "inputs.token": token}
        status, outputs = run_step(step, machine.folder, context, machine() | variables)
        assert status == 0
        return outputs.get("key")

    (machine.folder / "own build.whl").touch()
    assert key("litert") == key("litert", "token") != key("litert==2.3.0")
    assert key("litert\nown build.whl") is None
    assert key("litert", "token", GITHUB_SERVER_URL="https://forge.invalid") is None


def test_gitlab_fetches_a_runtime_once(machine, wheel):
    (script,) = (
        part for part in template("gitlab-ci.yml")["perfgate"]["script"] if "kept=" in part
    )
    for wheels in ([wheel.parent], []):
        variables = {**machine(*wheels), "PERFGATE_RUNTIME": "litert==2.3.0"}
        assert shell(script, machine.folder, variables) == 0 and machine.library.exists()
