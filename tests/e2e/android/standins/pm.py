"""The `pm` command, which is also `cmd package`."""

import getopt
import io
import json
import os
import shutil
import sys
import zipfile

from . import packages, system

FILTERS = ("verify", "quicken", "space", "speed-profile", "speed", "everything")
GRANTS_REFUSED = """
Exception occurred while executing 'install':
java.lang.SecurityException: You need the android.permission.INSTALL_GRANT_RUNTIME_PERMISSIONS \
permission to use the PackageManager.INSTALL_GRANT_RUNTIME_PERMISSIONS flag
\tat com.android.server.pm.PackageInstallerService.createSessionInternal"""


def fail(reason):
    print(f"Failure [{reason}]")
    return 1


def succeed(kind, text):
    system.note(kind, text)
    print("Success")
    return 0


def state_after_install():
    return "verify" if system.api() >= 31 else "quicken"


def objection(app, old, options):
    name = app["package"]
    if not system.setting("allows_installs"):
        return "INSTALL_FAILED_USER_RESTRICTED: Install canceled by user"
    if app["min_api"] > system.api():
        return f"INSTALL_FAILED_OLDER_SDK: Requires newer sdk version #{app['min_api']}"
    if app["test_only"] and "-t" not in options:
        return "INSTALL_FAILED_TEST_ONLY: installPackageLI"
    if not old:
        return None
    if "-R" in options:
        return f"INSTALL_FAILED_ALREADY_EXISTS: Attempt to re-install {name}"
    # A retail build lets only a debuggable app go back.
    if app["version_code"] < old["version_code"] and not ("-d" in options and old["debuggable"]):
        return "INSTALL_FAILED_VERSION_DOWNGRADE"
    if app["signer"] != old["signer"]:
        return (
            f"INSTALL_FAILED_UPDATE_INCOMPATIBLE: Package {name} signatures do not match "
            "previously installed version; ignoring!"
        )
    return None


def remove(app):
    packages.stop(app["package"])
    packages.forget(app["package"])
    shutil.rmtree(os.path.dirname(app["path"]))


def install(arguments):
    pairs, paths = getopt.getopt(arguments, "rRdgtS:", ["user="])
    options = dict(pairs)
    if "-g" in options and not system.setting("trusts_shell"):
        return system.complain(GRANTS_REFUSED, 255)
    if paths in ([], ["-"]) and "-S" in options:
        content = sys.stdin.buffer.read(int(options["-S"]))
    elif not paths:
        return system.complain("Error: must either specify a package size or an APK file")
    elif os.path.isfile(paths[0]) and os.path.realpath(paths[0]).startswith("/data/"):
        with open(paths[0], "rb") as file:
            content = file.read()
    else:
        return system.complain(f"Error: Unable to open file: {paths[0]}", 255)
    try:
        app = json.loads(zipfile.ZipFile(io.BytesIO(content)).read("app.json"))
    except (zipfile.BadZipFile, KeyError):
        return fail("INSTALL_PARSE_FAILED_NOT_APK: Failed to parse base.apk")
    old = packages.find(app["package"])
    if reason := objection(app, old, options):
        return fail(reason)
    if old:
        remove(old)
    path = f"/data/app/{app['package']}-{os.urandom(8).hex()}==/base.apk"
    os.mkdir(os.path.dirname(path))
    with open(path, "wb") as file:
        file.write(content)
    # Grants outlive an update.
    granted = "-g" in options or bool(old and old["granted"])
    packages.save({**app, "path": path, "compiled": state_after_install(), "granted": granted})
    return succeed("install", app["package"])


def uninstall(arguments):
    _, (name,) = getopt.getopt(arguments, "k", ["user="])
    if not (app := packages.find(name)):
        return fail("DELETE_FAILED_INTERNAL_ERROR")
    remove(app)
    return succeed("uninstall", name)


def show_path(arguments):
    _, (name,) = getopt.getopt(arguments, "", ["user="])
    if app := packages.find(name):
        print(f"package:{app['path']}")
    return 0 if app else 1


def list_things(arguments):
    kind, *rest = arguments
    pairs, parts = getopt.getopt(rest, "f3", ["user="])
    if kind not in ("packages", "instrumentation"):
        return system.complain(f"Error: unknown list type '{kind}'", 255)
    for app in map(packages.find, packages.names()):
        name, target = app["package"], app["instruments"] or app["package"]
        if kind == "packages" and all(part in name for part in parts):
            print(f"package:{app['path']}={name}" if ("-f", "") in pairs else f"package:{name}")
        elif kind == "instrumentation" and app["instrumentation"] and parts in ([], [target]):
            print(f"instrumentation:{name}/{app['instrumentation']} (target={target})")
    return 0


def compile_package(arguments):
    pairs, (name,) = getopt.getopt(arguments, "m:f", ["reset"])
    options = dict(pairs)
    state = state_after_install() if "--reset" in options else options.get("-m")
    if state not in FILTERS:
        return system.complain(f'Error: "{state}" is not a valid compilation filter.')
    if not (app := packages.find(name)):
        return system.complain(f"Error: Package not found: {name}")
    packages.save({**app, "compiled": state})
    return succeed("compile", f"{name} {state}")


def dump(arguments):
    for name in arguments or packages.names():
        if not (app := packages.find(name)):
            print(f"Unable to find package: {name}")
            continue
        flags = "DEBUGGABLE " * app["debuggable"] + "HAS_CODE " + "TEST_ONLY " * app["test_only"]
        private_flags = "PROFILEABLE_BY_SHELL " * (app["profileable"] and system.api() >= 29)
        print(f"""Packages:
  Package [{name}] (5f3a1c2):
    codePath={os.path.dirname(app["path"])}
    versionCode={app["version_code"]} minSdk={app["min_api"]} targetSdk={system.api()}
    flags=[ {flags}]
    privateFlags=[ {private_flags}]
    pkgFlags=[ {flags}]

Dexopt state:
  [{name}]
    path: {app["path"]}
      {os.uname().machine}: [status={app["compiled"]}] [reason=install]""")
    return 0


COMMANDS = {
    "install": install,
    "uninstall": uninstall,
    "path": show_path,
    "list": list_things,
    "compile": compile_package,
    "dump": dump,
}


def main(arguments):
    verb, *rest = arguments or ["help"]
    if verb not in COMMANDS:
        return system.complain(f"Unknown command: {verb}", 255)
    try:
        return COMMANDS[verb](rest)
    except (getopt.GetoptError, ValueError) as error:
        return system.complain(f"java.lang.IllegalArgumentException: {error}", 255)
