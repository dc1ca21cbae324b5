"""Forked processes, and the ways in which they report."""
import contextlib
import json
import os
import random
import signal
import socket
import tempfile

# A test may replace any of these.
from json import dumps
from os import write

import oms_switch


class Channel:
    """Lines of JSON over a socket."""

    def __init__(self, connection):
        self.connection = connection
        self.lines = connection.makefile("rb")

    def send(self, message):
        self.connection.sendall(dumps(message).encode() + b"\n")

    def receive(self):
        line = self.lines.readline()
        return json.loads(line) if line else None

    def close(self):
        self.lines.close()
        self.connection.close()


class Answer:
    """Carries a trial's result out of its process. Unlike a pipe, a file cannot be held open by what a test leaves running."""

    def __init__(self):
        self.file = tempfile.TemporaryFile(buffering=0)

    def give(self, result):
        write(self.file.fileno(), dumps(result).encode())

    def take(self, trial):
        self.file.seek(0)
        text = self.file.read()
        self.file.seek(0)
        self.file.truncate()
        try:
            return json.loads(text)
        except ValueError:
            file = trial["files"][0]["file"] if trial["files"] else ""
            return {"tests": [{"file": file, "name": "", "status": "failed"}]}


class Child:
    """A fork, with a channel between it and its parent. Both get this object."""

    def __init__(self):
        ours, theirs = socket.socketpair()
        self.pid = fork()
        self.is_inside = self.pid == 0
        (ours if self.is_inside else theirs).close()
        self.channel = Channel(theirs if self.is_inside else ours)

    def ask(self, message):
        """The reply, or None if the child has ended."""
        with contextlib.suppress(OSError):
            self.channel.send(message)
            return self.channel.receive()

    def close(self):
        self.channel.close()
        wait_for(self.pid)


def fork():
    # Python seeds a child anew, which would undo a seed that was set at import.
    state = random.getstate()
    pid = os.fork()
    if pid == 0:
        random.setstate(state)
        os.setpgid(0, 0)
        oms_switch.reached = oms_switch.outside
    return pid


def wait_for(pid):
    """Also ends what the process left running, which would disturb the next trial."""
    # A conftest.py may have told the system to reap children.
    with contextlib.suppress(ChildProcessError):
        os.waitpid(pid, 0)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
