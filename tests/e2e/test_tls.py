"""Downloads and publishing over TLS and through a proxy. They need no runtime, so that they also
run against a package's program, named by PERFGATE_BINARY."""

import hashlib
import socket
import subprocess
from types import SimpleNamespace

import pytest
from forges import COMMIT, TOKEN, GitHub, Server, make_case, outside_ci, write_result
from harness import ROOT, run_config, run_perfgate, write_config
from tls import AUTHORITY, STORE_VARIABLES, STRANGER, UNSET, Files, Proxy, save, secure

MODEL = (ROOT / "tests/fixtures/onnx/maxpool.onnx").read_bytes()
PASSWORD = "opensesame0123"
FAULTS = {
    "untrusted": ("is not signed by an authority in", "set CURL_CA_BUNDLE to a PEM file"),
    "expired": ("has expired", "have the certificate renewed"),
    "early": ("is not valid yet", "check this machine's clock"),
    "wrong name": ("is for another name", "as its certificate names it"),
}
SYSTEMS = {
    "Debian": "ssl/certs/ca-certificates.crt",
    "Fedora": "pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "Red Hat": "pki/tls/certs/ca-bundle.crt",
    "SUSE": "ssl/ca-bundle.pem",
    "Alpine": "ssl/cert.pem",
}


def outcome(done, *files):
    said = done.stdout + done.stderr
    for text in (said, *(path.read_text(errors="replace") for path in files if path.is_file())):
        assert TOKEN not in text and PASSWORD not in text
    return SimpleNamespace(status=done.returncode, said=" ".join(said.split()))


@pytest.fixture
def download(tmp_path):
    """download(env) fetches a model from download.server, whose requests are download.asked."""

    def run(env, wrapper=()):
        url = f"{files.url}/net.onnx?token={TOKEN}".replace("//", f"//me:{PASSWORD}@")
        model = {"url": url, "sha256": hashlib.sha256(MODEL).hexdigest()}
        config = write_config(tmp_path, [{"name": "net", "runtime": "static", "model": model}])
        done = run_config(config, env={**UNSET, **env, "PERFGATE_HOME": tmp_path}, wrapper=wrapper)
        return outcome(done.done, *done.folder.rglob("*"))

    with Files({"/net.onnx": MODEL}) as files:
        secure(files)
        run.server, run.asked = files, files.asked
        yield run


@pytest.fixture
def publish(tmp_path):
    """The same for a commit's status."""

    def run(env, *flags, wrapper=()):
        place = ["--forge", "github", "--api-url", github.url + github.prefix, "--repo", "team/app"]
        words = ["publish", tmp_path, *place, "--commit", COMMIT, "--only", "status", *flags]
        env = {**outside_ci(), **UNSET, "PERFGATE_TOKEN": TOKEN, **env}
        return outcome(run_perfgate(*words, env=env, wrapper=wrapper))

    write_result(tmp_path, make_case("fail"))
    with GitHub() as github:
        secure(github)
        run.server, run.asked = github, github.requests
        yield run


@pytest.fixture(params=["download", "publish"])
def call(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def trusting(tmp_path):
    return {"CURL_CA_BUNDLE": save(AUTHORITY, tmp_path / "our authority.pem")}


@pytest.fixture
def proxy():
    with Proxy() as proxy:
        yield proxy


@pytest.fixture
def system(tmp_path):
    """Gives an empty folder, and a wrapper under which perfgate sees it as /etc."""
    etc = tmp_path / "etc"
    etc.mkdir()
    script = 'mount --bind "$0" /etc && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, etc]
    if subprocess.run([*wrapper, "true"]).returncode != 0:
        pytest.skip("this user may not make a mount namespace")
    return etc, wrapper


def hashed(folder):
    save(AUTHORITY, folder / "ours.pem")
    subprocess.run(["openssl", "rehash", folder], check=True)
    return folder


def assert_refused(call, done, *phrases):
    assert (done.status, call.asked) == (3, []), done.said
    for phrase in phrases:
        assert phrase in done.said


def test_a_good_certificate_is_accepted(call, trusting):
    assert call(trusting).status == 0 and call.asked


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_certificate_is_explained_and_gets_nothing(call, trusting, fault):
    url = secure(call.server, fault)
    cause, advice = FAULTS[fault]
    assert_refused(call, call(trusting), f"the certificate of {url} {cause}", advice)
    assert call.server.handshakes == 1


def test_the_systems_own_store_does_not_know_our_authority(call):
    assert_refused(call, call({}), *FAULTS["untrusted"])


def test_a_download_names_the_host_that_it_was_sent_on_to(download, trusting):
    with Files({"/net.onnx": MODEL}) as mirror:
        url = secure(mirror, "wrong name")
        download.server.files["/net.onnx"] = f"{url}/net.onnx?signature={PASSWORD}"
        done = download(trusting)
        assert done.status == 3 and f"{url} is for another name" in done.said and not mirror.asked
        secure(mirror)
        assert download(trusting).status == 0


def test_a_webhooks_path_is_not_shown(publish, trusting):
    with Server() as hook:
        url = secure(hook, "expired")
        flags = ["--only", "webhook", "--webhook", f"{url}/{PASSWORD}"]
        assert f"{url} has expired" in publish(trusting, *flags).said and not hook.requests
        secure(hook)
        assert publish(trusting, *flags).status == 0 and hook.count("POST") == 1


@pytest.mark.parametrize("place", range(len(STORE_VARIABLES)), ids=STORE_VARIABLES)
def test_the_first_variable_that_is_set_counts(publish, tmp_path, place):
    first, *later = STORE_VARIABLES[place:]
    ours, other = save(AUTHORITY, tmp_path / "ours"), save(STRANGER, tmp_path / "other")
    done = publish({first: other, **dict.fromkeys(later, ours)})
    assert_refused(publish, done, f"an authority in {other}", f"set {first} to")
    assert publish({first: ours, **dict.fromkeys(later, other)}).status == 0


@pytest.mark.parametrize("variable", ["SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"])
def test_a_variable_may_name_a_folder(publish, tmp_path, variable):
    assert publish({variable: hashed(tmp_path / "folder")}).status == 0


def test_a_file_saved_on_windows_is_read(publish, trusting):
    path = trusting["CURL_CA_BUNDLE"]
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert publish(trusting).status == 0


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "No such file"), ("<html>", "it is not a list")]
)
def test_a_variable_that_names_no_store_is_an_error(call, tmp_path, text, cause):
    path = tmp_path / "store.pem"
    if text:
        path.write_text(text)
    done = call({"SSL_CERT_FILE": path})
    assert_refused(call, done, f"'{path}', which SSL_CERT_FILE names: {cause}", "or unset it")


@pytest.mark.parametrize("name", SYSTEMS)
def test_each_systems_store_is_found(publish, system, name):
    etc, wrapper = system
    save(AUTHORITY, etc / SYSTEMS[name])
    assert publish({}, wrapper=wrapper).status == 0


def test_a_folder_is_enough(publish, system, tmp_path):
    etc, wrapper = system
    folders = f"{tmp_path}/absent:{hashed(tmp_path / 'folder')}"
    assert publish({"SSL_CERT_DIR": folders}, wrapper=wrapper).status == 0
    hashed(etc / "ssl/certs")
    assert publish({}, wrapper=wrapper).status == 0


def test_the_systems_folder_counts_beside_a_file_until_another_is_named(publish, system, tmp_path):
    etc, wrapper = system
    hashed(etc / "ssl/certs")
    env = {"CURL_CA_BUNDLE": save(STRANGER, tmp_path / "other")}
    assert_refused(publish, publish({**env, "SSL_CERT_DIR": etc}, wrapper=wrapper), "not signed")
    assert publish(env, wrapper=wrapper).status == 0


def test_with_no_store_nothing_is_trusted(call, system):
    done = call({}, wrapper=system[1])
    assert_refused(call, done, "has no certificate authorities", "install the package ca-cert")


def with_login(proxy, password=PASSWORD):
    proxy.login = f"me:{PASSWORD}"
    return proxy.url.replace("//", f"//me:{password}@")


def test_a_proxy_carries_it_and_reads_nothing(call, trusting, proxy):
    assert call({**trusting, "https_proxy": with_login(proxy)}).status == 0
    assert set(proxy.asked) == {f"127.0.0.1:{call.server.server_port}"}
    assert TOKEN.encode() not in proxy.overheard
    assert not any("Proxy-Authorization" in getattr(each, "headers", "") for each in call.asked)


@pytest.mark.parametrize(
    ("variable", "exempt", "is_used"),
    [
        ("HTTPS_PROXY", {"no_proxy": "other.invalid"}, True),
        ("ALL_PROXY", {}, True),
        ("http_proxy", {}, False),
        ("https_proxy", {"no_proxy": "other.invalid, 127.0.0.1"}, False),
        ("https_proxy", {"NO_PROXY": "*"}, False),
    ],
)
def test_which_variables_choose_a_proxy(publish, trusting, proxy, variable, exempt, is_used):
    assert publish({**trusting, variable: proxy.url, **exempt}).status == 0
    assert bool(proxy.asked) == is_used


@pytest.mark.parametrize("fault", ["untrusted", "expired", "wrong name"])
def test_a_certificate_is_checked_through_a_proxy_too(publish, trusting, proxy, fault):
    url = secure(publish.server, fault)
    done = publish({**trusting, "https_proxy": with_login(proxy)})
    assert_refused(publish, done, f"the certificate of {url} {FAULTS[fault][0]}")


@pytest.mark.parametrize("fault", ["untrusted", "expired", "wrong name"])
def test_a_proxys_own_certificate_is_checked(publish, trusting, proxy, fault):
    secure(proxy, fault)
    env = {**trusting, "https_proxy": with_login(proxy)}
    assert_refused(publish, publish(env), f"the proxy in https_proxy {FAULTS[fault][0]}")
    assert proxy.asked == []


def test_tls_works_inside_a_proxys_own(publish, trusting, proxy):
    secure(proxy)
    env = {**trusting, "https_proxy": with_login(proxy)}
    secure(publish.server, "untrusted")
    # Here libcurl 7.88 loses the reason, and reports a broken handshake.
    assert_refused(publish, publish(env, "--max-wait", "1ms"))
    assert publish.server.handshakes == 1
    secure(publish.server)
    assert publish(env).status == 0


def test_a_proxys_refusal_is_explained_and_not_tried_again(call, trusting, proxy):
    done = call({**trusting, "HTTPS_PROXY": with_login(proxy, f"{PASSWORD}-old")})
    assert_refused(call, done, "the proxy in HTTPS_PROXY answered 407", "give the proxy's login")
    proxy.refusals += [401, 403]
    assert_refused(
        call, call({**trusting, "https_proxy": with_login(proxy)}), "give the proxy's login"
    )
    done = call({**trusting, "https_proxy": with_login(proxy)})
    assert_refused(call, done, f"answered 403 for {call.server.url}", "add the host to no_proxy")
    assert len(proxy.asked) == 3


def test_a_busy_proxy_is_tried_again(call, trusting, proxy):
    proxy.refusals.append(503)
    assert call({**trusting, "https_proxy": proxy.url}).status == 0 and not proxy.refusals


@pytest.mark.parametrize("form", ["http://me:{}@127.0.0.1:{}", "me:{}@127.0.0.1:{}x"])
def test_a_proxy_that_is_down_or_misspelt_is_not_gone_round(publish, trusting, form):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = form.format(PASSWORD, deaf.getsockname()[1])
        done = publish({**trusting, "https_proxy": address}, "--max-wait", "1ms")
    assert_refused(publish, done, "https_proxy and no_proxy")
