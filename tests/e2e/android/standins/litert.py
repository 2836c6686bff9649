"""Runs a model with the real LiteRT, through its C API."""

import ctypes
import os
import struct
import time
from collections import namedtuple
from ctypes import byref, c_int, c_size_t, c_void_p

from . import system

# A delegate's kernel has no start, and its `node` is its place in the partition.
Step = namedtuple("Step", "name node start_ns duration_us is_kernel")
EVENT = struct.Struct("PiQQ48xqqi4x")
OPERATOR, KERNEL = 2, 8
LAYOUT_BYTES = 68
FLOAT32 = 1


class Failure(Exception):
    pass


def operator_outputs(path):
    """The name of each operator's first output in the main subgraph."""
    with open(path, "rb") as file:
        data = file.read()

    def number(form, at):
        return struct.unpack_from(form, data, at)[0]

    def vector(table, slot):
        """Where its items start, and how many there are."""
        layout = table - number("i", table)
        offset = 4 + 2 * slot < number("H", layout) and number("H", layout + 4 + 2 * slot)
        at = table + offset + number("I", table + offset)
        return (at + 4, number("I", at)) if offset else (0, 0)

    def tables(table, slot):
        start, count = vector(table, slot)
        return [at + number("I", at) for at in range(start, start + 4 * count, 4)]

    if data[4:8] != b"TFL3":
        raise Failure("The model is not a valid Flatbuffer buffer")
    graph = tables(number("I", 0), 2)[0]
    tensors = tables(graph, 0)
    names = [vector(tensors[number("i", vector(op, 2)[0])], 3) for op in tables(graph, 3)]
    return [data[start : start + size].decode(errors="replace") for start, size in names]


class Model:
    def __init__(self, library, path, threads, delegated, profiled):
        self.library = ctypes.CDLL(library)
        environment = self.make("CreateEnvironment", 0, None)
        model = self.make("CreateModelFromFile", environment, os.fsencode(path))
        options = self.make("CreateOptions")
        self.call("SetOptionsHardwareAccelerators", options, 1)
        kernels = "" if delegated else 'kernel_mode = "builtin"\n'
        self.texts = {b"cpu_options": f"num_threads = {max(threads, 1)}\n{kernels}".encode()}
        if profiled:
            self.texts[b"runtime_options_string"] = b"enable_profiling = true\n"
        # The options are never destroyed, so this is never called.
        destructor = ctypes.CDLL(None).free
        for name, text in self.texts.items():
            opaque = self.make("CreateOpaqueOptions", name, text, destructor)
            self.call("AddOpaqueOptions", options, opaque)
        self.compiled = self.make("CreateCompiledModel", environment, model, options)
        signature = self.make("GetModelSignature", model, c_size_t(0))
        self.inputs = self.make_buffers(environment, signature, "Input")
        self.outputs = self.make_buffers(environment, signature, "Output")
        self.profiler = profiled and self.make("CompiledModelGetProfiler", self.compiled)

    def call(self, name, *arguments):
        if status := getattr(self.library, f"LiteRt{name}")(*arguments):
            raise Failure(f"{name} gave status {status}")

    def make(self, name, *arguments, kind=c_void_p):
        result = kind()
        self.call(name, *arguments, byref(result))
        return result

    def make_buffers(self, environment, signature, side):
        count = self.make(f"GetNumSignature{side}s", signature, kind=c_size_t)
        layouts = ctypes.create_string_buffer(LAYOUT_BYTES * count.value)
        first, buffers = (self.compiled, c_size_t(0)), (c_void_p * count.value)()
        if side == "Output":
            self.call("GetCompiledModelOutputTensorLayouts", *first, count, layouts, False)
        for index in range(count.value):
            place, at = c_size_t(index), index * LAYOUT_BYTES
            if side == "Input":
                self.call("GetCompiledModelInputTensorLayout", *first, place, byref(layouts, at))
            tensor = self.make(f"GetSignature{side}TensorByIndex", signature, place)
            kind = ctypes.create_string_buffer(4 + LAYOUT_BYTES)
            self.call("GetRankedTensorType", tensor, kind)
            kind[4:] = layouts[at : at + LAYOUT_BYTES]
            needs = self.make(f"GetCompiledModel{side}BufferRequirements", *first, place)
            buffer = self.make(
                "CreateManagedTensorBufferFromRequirements", environment, kind, needs
            )
            if side == "Input":
                self.fill(buffer, struct.pack("f", 0.5) if kind.raw[0] == FLOAT32 else b"\0")
            buffers[index] = buffer
        return buffers

    def fill(self, buffer, element):
        size, data = self.make("GetTensorBufferPackedSize", buffer, kind=c_size_t).value, c_void_p()
        self.call("LockTensorBuffer", buffer, byref(data), 1)
        ctypes.memmove(data, element * (size // len(element)), size)
        self.call("UnlockTensorBuffer", buffer)

    def invoke(self):
        """Gives its start and end."""
        if self.profiler:
            self.call("StartProfiler", self.profiler)
        arguments = [self.compiled, c_size_t(0), c_size_t(len(self.inputs)), self.inputs]
        arguments += [c_size_t(len(self.outputs)), self.outputs]
        start_ns = system.now_ns()
        self.call("RunCompiledModel", *arguments)
        return start_ns, system.now_ns()

    def steps(self):
        """What the last inference ran in the main subgraph."""
        count = self.make("GetNumProfilerEvents", self.profiler, kind=c_int)
        events = ctypes.create_string_buffer(EVENT.size * count.value)
        self.call("GetProfilerEvents", self.profiler, count, events)
        offset_ns = max(0, -time.monotonic_ns() + system.now_ns())
        return [
            Step(ctypes.string_at(tag).decode(), node, start * 1000 + offset_ns, us, kind == KERNEL)
            for tag, kind, start, us, node, subgraph, _ in EVENT.iter_unpack(events)
            if kind == KERNEL or (kind == OPERATOR and subgraph == 0)
        ]
