"""The link to a board: it delays what passes, and can be cut. Not every kernel has netem.

A file `cut` in its folder of orders holds HOW and COUNT. After so many more packets towards the
board, that connection is closed at both ends ("drop"), or passes nothing more, so that the board
never learns of its end ("hang"). The file is then renamed `fired`. `packets` grows by a byte each.
The large packets of a push do not count.
"""

import os
import queue
import socket
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

LARGE = 8192
dead_ends = []  # kept open


def start(work, *arguments):
    Thread(target=work, args=arguments, daemon=True).start()


class Connection:
    def __init__(self, client, server_port, delay_s, orders):
        self.ends = client, socket.create_connection(("127.0.0.1", server_port))
        self.delay_s, self.orders, self.is_cut = delay_s, Path(orders), False
        for end in self.ends:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        time.sleep(delay_s)  # TCP's own handshake
        for source, sink in self.ends, self.ends[::-1]:
            underway = queue.SimpleQueue()
            start(self.receive, source, underway)
            start(self.deliver, underway, sink)

    def count_packet(self):
        with (self.orders / "packets").open("a") as packets:
            packets.write(".")
        with suppress(FileNotFoundError, ValueError):
            how, count = (self.orders / "cut").read_text().split()
            if int(count) > 0:
                (self.orders / "cut").write_text(f"{how} {int(count) - 1}")
                return
            os.rename(self.orders / "cut", self.orders / "fired")
            self.is_cut = True
            dead_ends.append(self.ends)
            for end in self.ends if how == "drop" else ():
                end.shutdown(socket.SHUT_RDWR)

    def receive(self, source, underway):
        with suppress(OSError):
            while packet := source.recv(1 << 20):
                if source is self.ends[0] and not self.is_cut and len(packet) < LARGE:
                    self.count_packet()
                underway.put((time.monotonic() + self.delay_s / 2, packet))
        underway.put((0, b""))

    def deliver(self, underway, sink):
        with suppress(OSError):
            while True:
                due, packet = underway.get()
                if self.is_cut:
                    return
                if not packet:
                    return sink.shutdown(socket.SHUT_WR)
                time.sleep(max(due - time.monotonic(), 0))
                sink.sendall(packet)


def listen(port, *settings):
    """`delay_s` is that of a round trip."""
    listener = socket.create_server(("127.0.0.1", port))

    def accept():
        while True:
            start(Connection, listener.accept()[0], *settings)

    start(accept)
