"""Namespaces, mounts and the ban on vsock. adbd lets anyone in, so nobody may reach it."""

import ctypes
import errno
import fcntl
import os
import socket
import struct

NEW_MOUNTS, NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x20000, 0x10000000, 0x20000000, 0x40000000
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000
# No kernel gives this for a socket of its own accord, so it proves that the filter spoke.
DENIED = errno.EKEYREJECTED
# The audit architecture, then the numbers of socket and pivot_root.
MACHINES = {"x86_64": (0xC000003E, 41, 155), "aarch64": (0xC00000B7, 198, 41)}
IO_URING_SETUP, MOUNT_SETATTR = 425, 442
CANNOT_ISOLATE = 77  # an exit status

libc = ctypes.CDLL(None, use_errno=True)


class Refused(Exception):
    """This machine does not allow the isolation."""


def call(name, *arguments):
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    if getattr(libc, name)(*words) < 0:
        raise Refused(f"{name}: {os.strerror(ctypes.get_errno())}")


def become_user(number, namespaces=0):
    """Enter a new user namespace in which the caller has this number."""
    user, group = os.getuid(), os.getgid()
    call("unshare", NEW_USERS | namespaces)
    maps = {"setgroups": "deny", "uid_map": f"{number} {user} 1", "gid_map": f"{number} {group} 1"}
    for name, content in maps.items():
        try:
            with open(f"/proc/self/{name}", "w") as file:
                file.write(content)
        except PermissionError as refusal:
            raise Refused(refusal) from refusal


def continue_as_first_process():
    """After a new pid namespace. When the child ends, the kernel ends all that it started."""
    if child := os.fork():
        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def raise_loopback():
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def deny_vsock():
    """Also denies the ways around it: io_uring, and the calls of another ABI."""
    if os.uname().machine not in MACHINES:
        raise Refused(f"there is no filter for {os.uname().machine}")
    architecture, socket_call, _ = MACHINES[os.uname().machine]
    load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
    steps = [
        (load, 0, 0, 4),
        (if_equal, 0, 7, architecture),
        (load, 0, 0, 0),
        (if_at_least, 5, 0, 0x40000000),
        (if_equal, 4, 0, IO_URING_SETUP),
        (if_equal, 0, 2, socket_call),
        (load, 0, 0, 16),
        (if_equal, 1, 0, socket.AF_VSOCK),
        (give, 0, 0, 0x7FFF0000),
        (give, 0, 0, 0x50000 | DENIED),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    no_new_privileges, set_seccomp, as_filter = 38, 22, 2
    call("prctl", no_new_privileges, 1, 0, 0, 0)
    call("prctl", set_seccomp, as_filter, struct.pack("HP", len(steps), ctypes.addressof(code)))


def require_isolation():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        raise Refused(f"the network has more than loopback: {interfaces}")
    try:
        socket.socket(socket.AF_VSOCK).close()
    except OSError as refusal:
        if refusal.errno == DENIED:
            return
    raise Refused("vsock is not denied")


def mount(source, target, kind=None, flags=0, options=None):
    texts = [word and os.fsencode(word) for word in (source, target, kind, options)]
    call("mount", *texts[:3], flags, texts[3])


def make_read_only(target):
    here, recursive = -100, 0x8000
    attributes = struct.pack("4Q", 1, 0, 0, 0)
    call("syscall", MOUNT_SETATTR, here, os.fsencode(target), recursive, attributes, 32)


def change_root(root):
    detach = 2
    os.chdir(root)
    call("syscall", MACHINES[os.uname().machine][2], b".", b".")
    call("umount2", b".", detach)
    os.chdir("/")
