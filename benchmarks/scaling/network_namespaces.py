"""Hosts in network namespaces of this process's own making, joined by a bridge and by nothing else.

Every host but the first has a delay on its link. It needs Linux, root, iproute2, nftables and vde-wirefilter.
"""

import ctypes
import os
import shlex
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress


class Hosts(ExitStack):
    """On exit it ends the processes that it started, and deletes its namespaces."""

    def __init__(self, lifetime):
        """No process lives longer than so many seconds, even if this one is killed."""
        super().__init__()
        self._lifetime = lifetime

    def create(self, count, delay_ms):
        self.folder = self.enter_context(tempfile.TemporaryDirectory())
        self._add_namespace("switch")
        self.run("switch", "ip link add network up type bridge")
        for host in range(count):
            self._add_namespace(host)
            self.run("switch", f"ip link add link{host} up type veth peer name eth0 netns {self._name(host)}")
            self.run(host, f"ip address add {self.address(host)}/24 dev eth0", "ip link set eth0 up")
            if host:
                self._join_with_delay(host, delay_ms)
            else:
                self.run("switch", "ip link set link0 master network")

    @staticmethod
    def address(host):
        """From the range that is reserved for examples. The hosts have no route to any other."""
        return f"192.0.2.{host + 1}"

    def run(self, host, *commands):
        for command in commands:
            arguments = ["ip", "netns", "exec", self._name(host), *shlex.split(command)]
            output = subprocess.run(
                arguments, check=True, stdout=subprocess.PIPE, text=True, timeout=30
            ).stdout
        return output

    def start(self, host, command, **options):
        """In a process group of its own, whose id is that of the returned process."""
        bounded = f"ip netns exec {self._name(host)} timeout --signal KILL {self._lifetime} {command}"
        log = self.enter_context(open(f"{self.folder}/{host}.log", "ab"))  # noqa: SIM115
        process = subprocess.Popen(
            shlex.split(bounded), stdout=log, stderr=log, start_new_session=True, **options
        )
        self.callback(end, process)
        return process

    def enter(self, host):
        """Move this thread, and all that it starts from now on, to the host."""
        with open(f"/run/netns/{self._name(host)}") as namespace:
            if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
                raise OSError(ctypes.get_errno(), "setns failed")

    def cut_off(self, host):
        """Its packets vanish in both directions, and no connection is told."""
        self.run(
            "switch",
            "nft add table bridge faults",
            "nft add chain bridge faults cut '{ type filter hook prerouting priority 0; }'",
            *(f"nft add rule bridge faults cut iifname {port}{host} drop" for port in ("link", "inner")),
        )

    def reconnect(self):
        self.run("switch", "nft flush ruleset")

    def _name(self, host):
        return f"textmodels-{os.getpid()}-{host}"

    def _add_namespace(self, host):
        subprocess.run(["ip", "netns", "add", self._name(host)], check=True)
        self.callback(subprocess.run, ["ip", "netns", "delete", self._name(host)])
        self.run(host, "ip link set lo up")

    def _join_with_delay(self, host, delay_ms):
        """The link leads to one tap device and the network to another, with wirefilter between them."""
        inner, outer, socket = f"inner{host}", f"outer{host}", f"{self.folder}/hub{host}"
        self.run(
            "switch",
            f"ip link add near{host} up type bridge",
            *(f"ip tuntap add {tap} mode tap" for tap in (inner, outer)),
            f"ip link set link{host} master near{host}",
            f"ip link set {inner} up master near{host}",
            f"ip link set {outer} up master network",
        )
        self.start("switch", f"vde_switch --hub --tap {inner} --sock {socket}", stdin=subprocess.PIPE)
        self.run("switch", f"sh -c 'until [ -e {socket}/ctl ]; do sleep 0.05; done'")
        self.start("switch", f"wirefilter -v {socket}:tap://{outer} -d {delay_ms}", stdin=subprocess.PIPE)


def end(process):
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
