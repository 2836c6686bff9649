"""Starts one stand-in. Usage: main.py TOOL ARGUMENT..."""

import os
import signal
import sys

if __name__ == "__main__":
    sys.path[:0] = [os.path.dirname(os.path.dirname(__file__))]
    sys.path.append("/rig/site-packages")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    tool, *arguments = sys.argv[1:]
    __import__("standins.system").system.take_name(tool, *arguments)
    sys.exit(__import__(f"standins.{tool}", fromlist=["main"]).main(arguments))
