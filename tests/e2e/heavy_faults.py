"""Every allocation and write of every command failed in turn, full disks, and many signals."""

import pytest

pytest_plugins = ["ordeal"]


@pytest.mark.plain_build
def test_each_allocation(ordeal):
    # A model's run takes ten times as long as any other job, and has three times the allocations.
    most = 1000 if ordeal.job == "run-model" else None
    print(ordeal.job, ordeal.fail_calls("libfail_allocation", most), "allocations")


@pytest.mark.plain_build
@pytest.mark.parametrize("ordeal", ["run-command"], indirect=True)
def test_each_allocation_of_the_probe(ordeal):
    print(ordeal.fail_calls("libfail_allocation", program="perfgate-probe"), "allocations")


def test_each_write(ordeal):
    print(ordeal.job, ordeal.fail_calls("libfail_write"), "writes")


def test_each_size_of_disk(ordeal):
    print(ordeal.job, ordeal.fill_disk(step_kib=4), "KiB")


def test_many_signals(ordeal):
    ordeal.send_signals(100)
