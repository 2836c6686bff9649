"""A few faults of each kind for every command. heavy_faults.py tries them all."""

import subprocess

import pytest
from harness import BINARY, environment

pytest_plugins = ["ordeal"]


@pytest.mark.plain_build
def test_a_failed_allocation(ordeal):
    ordeal.fail_calls("libfail_allocation", most=8)


@pytest.mark.plain_build
@pytest.mark.parametrize("ordeal", ["run-command"], indirect=True)
def test_a_failed_allocation_while_libyaml_and_openssl_start(ordeal):
    ordeal.fail_calls("libfail_allocation", most=40, among_first=400)


def test_a_failed_write(ordeal):
    ordeal.fail_calls("libfail_write", most=8)


def test_a_full_disk(ordeal):
    ordeal.fill_disk(step_kib=128)


def test_a_signal(ordeal):
    ordeal.send_signals(4)


@pytest.mark.parametrize("line", ["help config --schema", "--version"])
def test_output_that_cannot_be_written_is_an_error(line):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [BINARY, *line.split()], stdout=full, stderr=subprocess.PIPE, env=environment()
        )
    assert done.returncode == 3
    assert b"cannot write to standard output" in done.stderr
