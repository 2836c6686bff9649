"""The `log` command. Usage: log [-p PRIORITY] [-t TAG] MESSAGE..."""

import getopt

from . import system


def main(arguments):
    pairs, words = getopt.getopt(arguments, "p:t:")
    options = dict(pairs)
    system.log(options.get("-p", "i")[0].upper(), options.get("-t", "log"), " ".join(words))
    return 0
