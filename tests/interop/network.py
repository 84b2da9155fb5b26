"""Hosts in network namespaces of their own, linked only by a router that delays and loses packets.

Run as a program, this is a host: it hands its one interface to the router, and becomes the command.
"""

import fcntl
import heapq
import itertools
import os
import random
import select
import socket
import struct
import subprocess
import sys
import threading
import time

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


def address(host):
    return f"10.77.0.{host + 1}"


class Network:
    def __init__(self, delay, loss):
        self.delay, self.loss, self.random = delay, loss, random.Random(1)
        self.interfaces, self.processes, self.seen, self.lost = {}, [], bytearray(), 0
        # Given a packet's hosts and its bytes, returns the bytes to deliver, if any.
        self.filter = lambda source, target, packet: packet
        self.is_open, self.router = True, threading.Thread(target=self.route)

    def __enter__(self):
        self.router.start()
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.communicate()
        self.is_open = False
        self.router.join()
        for interface in self.interfaces.values():
            os.close(interface)

    def start(self, host, command, **options):
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                line = [sys.executable, __file__, str(host), str(theirs.fileno())]
                line = ["unshare", "--map-root-user", "--net", *line, *command]
                process = subprocess.Popen(line, pass_fds=[theirs.fileno()], **options)
            self.processes.append(process)
            [self.interfaces[host]] = socket.recv_fds(ours, 1, 1)[1]
        return process

    def route(self):
        under_way, numbers = [], itertools.count()
        while self.is_open:
            hosts = {interface: host for host, interface in [*self.interfaces.items()]}
            for interface in select.select(hosts, [], [], 0.002)[0]:
                packet = os.read(interface, 1 << 16)
                is_ipv4, target = packet[0] >> 4 == 4, packet[19] - 1
                if not is_ipv4 or target not in self.interfaces:
                    continue
                self.seen += packet
                if self.random.random() < self.loss:
                    self.lost += 1
                elif packet := self.filter(hosts[interface], target, packet):
                    due = time.monotonic() + self.delay * self.random.uniform(0.8, 1.2)
                    heapq.heappush(under_way, (due, next(numbers), target, packet))
            while under_way and under_way[0][0] <= time.monotonic():
                *_, target, packet = heapq.heappop(under_way)
                os.write(self.interfaces[target], packet)


if __name__ == "__main__":
    host, router, *command = sys.argv[1:]
    interface = os.open("/dev/net/tun", os.O_RDWR)
    request = struct.pack("16sH22x", b"wire", IFF_TUN | IFF_NO_PI)
    fcntl.ioctl(interface, TUNSETIFF, request)
    own = f"{address(int(host))}/24"
    for change in f"address add {own} dev wire", "link set wire up":
        subprocess.run(["ip", *change.split()], check=True)
    with socket.socket(fileno=int(router)) as link:
        socket.send_fds(link, [b"."], [interface])
    os.execv(command[0], command)
