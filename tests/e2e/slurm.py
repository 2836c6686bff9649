"""A real one-node Slurm, in namespaces of its own with nothing but loopback. Needs root."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BINARY, environment, wait_until

NODE = "bench"
CONFIG = """
ClusterName=test
SlurmctldHost={node}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ReturnToService=2
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
NodeName={node} NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=ALL Default=YES
"""
# The first process ends when its input closes, and the kernel then ends the rest.
START = """
hostname "$0"
ip link set lo up
# getaddrinfo() gives no IPv4 address while 127.0.0.1 is the only one.
ip address add 127.0.0.2/8 dev lo
mungekey --create --keyfile=munge.key
munged --force --origin=127.0.0.1 --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
    --pid-file="$PWD/munged.pid" --log-file="$PWD/munged.log" --seed-file="$PWD/munged.seed"
slurmctld
slurmd
echo started
read -r _
"""
PRIVATE = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]


@dataclass
class Cluster:
    wrapper: list
    env: dict

    def start(self, *command):
        words = [*self.wrapper, *map(str, command)]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(words, env=self.env, text=True, **output)

    def ask(self, *command):
        return self.start(*command).communicate()[0].strip()


@contextmanager
def cluster(folder: Path):
    if not shutil.which("slurmctld"):
        pytest.skip("Slurm is missing; run ci/parts/heavy-farm")
    if subprocess.run([*PRIVATE, "true"], capture_output=True).returncode != 0:
        pytest.skip("Slurm needs root, and namespaces to hide in")
    (folder / "slurm.conf").write_text(CONFIG.format(node=NODE, folder=folder))
    env = environment({"SLURM_CONF": folder / "slurm.conf"})
    env["PATH"] = f"{BINARY.parent}{os.pathsep}{env['PATH']}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [*PRIVATE, "bash", "-ec", START, NODE]
    with subprocess.Popen(command, cwd=folder, env=env, text=True, **pipes) as first:
        assert first.stdout.readline() == "started\n"
        found = Cluster(["nsenter", f"--target={first.pid}", "--net", "--uts", "--wd"], env)
        wait_until(lambda: found.ask("sinfo", "--noheader", "--format=%T") == "idle")
        yield found
