"""Phones made of the real adb, adbd, mksh and toybox, with stand-ins for Android's own programs.

    pytest_plugins = ["android.fixtures"]

    def test_something(lab, measure):
        phone = lab.add(api=30, model="Pixel 8")
        before = phone.snapshot()
        run = measure({...}, targets={"phones": {"type": "adb"}}, env=lab.env, wrapper=lab.wrapper)
        assert phone.snapshot() == before

The lab (lab.py)
    add(api, model, clusters=[([0], 1_800_000), ...], properties={...}, **phone.SETTINGS)
    env, wrapper    `env` alone is enough, as its `adb` enters the lab's network by itself
    calls()         the arguments of each call to that `adb`; reset() forgets calls and faults
    fail(how, call=1, matching="", times=1, after_bytes=None), and faults_fired()
        "error"     the call does nothing and says that the device is offline
        "hang"      it never returns
        "drop"      a shell's output is cut, with status 0; half a file is pushed; a pull fails
        "kill"      the same, and the phone stays away until phone.restart()

A phone (phone.py)
    serial, shell(command), adb(*arguments), path(place)
    kill(), restart(), reboot(), authorize(False)
    set(battery_level=10, lossy_traces=1, least_buffer_kb=65536, ...), script_heat(3, 3, 0),
    set_property(name, value), set_frequency(cpu, khz)
    snapshot()      properties, fixed_performance, tracing, recorders, processes, files, packages,
                    and the settings of the screen
    history(kind)   setprop, fixed_performance, heat, perfetto (its config as JSON), atrace,
                    atrace_stop, install, uninstall, compile, launch, cpuset, benchmark_model

Workloads
    the fixture `benchmark_model`     an ELF with that program's flags, which runs real LiteRT
    apks.app(path, package, ...)      an app that does as apks.App says
    apks.benchmark(path)              TFLite's benchmark APK
    parts.ARM64_LITERT                a library of another ABI, if ci/parts/arm64.sh has run

Scheduling and memory in a trace are real, but wake-ups are placed to fit the kernel's totals.
The shell is an unprivileged user, but there is no SELinux. Programs need glibc, except on a phone
from bionic.add_phone(lab).
"""
