"""What the tests on phones share."""

from harness import check_of

# Deadlines are generous, since a busy machine must not look like a dropped link.
PHONES = {"type": "adb", "reconnect_timeout": "10s"}
NAP = {"command": ["sleep", "0.01"]}
UNTRACED = {**NAP, "trace": False}
LOGGED_TIMES = {"pattern": "took ([0-9.]+) ms", "unit": "ms"}


def activity(apk, **keys):
    """A benchmark of an APK from apks.app(), which runs until it says that it has finished."""
    app = {"package": "com.example.app", "activity": ".MainActivity", "until": "finished"}
    return {**app, "apk": apk, **keys}


def on_phones(measure, lab, *benchmarks, target=None, env=None, **how):
    targets = {"phones": {**PHONES, **(target or {})}}
    return measure(*benchmarks, targets=targets, env={**lab.env, **(env or {})}, **how)


def evidence(case, name):
    return check_of(case, name)["evidence"]


def status(case, name):
    return check_of(case, name)["status"]


def fallbacks(case):
    return [entry["name"] for entry in evidence(case, "delegate_fallback")["operators"]]
