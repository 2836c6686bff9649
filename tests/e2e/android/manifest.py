"""An AndroidManifest.xml in the compiled form that an APK holds, after ResourceTypes.h."""

import struct

ANDROID = "http://schemas.android.com/apk/res/android"
NONE = 0xFFFFFFFF
XML, STRINGS, RESOURCE_IDS, START, END = 0x0003, 0x0001, 0x0180, 0x0102, 0x0103
TARGET_PACKAGE_ID, TYPE_STRING = 0x01010021, 3


def chunk(kind, header, body):
    start = 8 + len(header)
    return struct.pack("<HHI", kind, start, start + len(body)) + header + body


def string_pool(strings):
    offsets, data = b"", b""
    for text in strings:
        offsets += struct.pack("<I", len(data))
        data += struct.pack("<H", len(text)) + f"{text}\0".encode("utf-16-le")
    header = struct.pack("<5I", len(strings), 0, 0, 28 + len(offsets), 0)
    return chunk(STRINGS, header, offsets + data + bytes(-len(data) % 4))


def compiled(package, instruments=None):
    strings = ["targetPackage", ANDROID, "manifest", "instrumentation", "package", package]
    strings += [instruments] if instruments else []

    def element(tag, namespace, name, value, children=b""):
        node, names = struct.pack("<II", 1, NONE), struct.pack("<II", NONE, strings.index(tag))
        space, text = strings.index(namespace) if namespace else NONE, strings.index(value)
        layout = struct.pack("<6H", 20, 20, 1, 0, 0, 0)
        attribute = struct.pack("<3IHxBI", space, strings.index(name), text, 8, TYPE_STRING, text)
        return chunk(START, node, names + layout + attribute) + children + chunk(END, node, names)

    inner = element("instrumentation", ANDROID, strings[0], instruments) if instruments else b""
    ids = chunk(RESOURCE_IDS, b"", struct.pack("<I", TARGET_PACKAGE_ID))
    root = element("manifest", None, "package", package, inner)
    return chunk(XML, b"", string_pool(strings) + ids + root)
