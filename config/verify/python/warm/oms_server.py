"""Answers the trials of OMS, each in a process of its own. src/ecosystems/warm.ts describes the protocol.

The server stops pytest before it has loaded any of the project. A *session* is a fork of it that goes on to collect the
tests, and each trial runs in a fork of a session. One session serves most trials. A mutant that is hit during
collection gets a session of its own. Only one is open at a time, since a conftest.py may take a port or a database.

A function here that forks returns in the child, so that pytest goes on there from where it was stopped.
"""
import contextlib
import json
import os
import random
import signal
import socket
import sys
import tempfile

# A test may replace any of these.
from json import dumps
from os import _exit, write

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


class Session:
    """The server's handle on a session, and in the forked process the session's own orders."""

    def __init__(self, answer, trial=None, ignored=()):
        # With a trial, the session collects all but the `ignored` modules under its mutant, and runs the tests itself.
        self.answer, self.trial, self.ignored = answer, trial, ignored
        ours, theirs = socket.socketpair()
        self.pid = fork()
        self.is_inside = self.pid == 0
        (ours if self.is_inside else theirs).close()
        self.channel = Channel(theirs if self.is_inside else ours)

    def close(self):
        self.channel.close()
        wait_for(self.pid)

    def next_trial(self, collected):
        """Inside: tells the server what was collected, and returns in a fork for each trial. None when there are no more."""
        self.channel.send(collected)
        for trial in iter(self.channel.receive, None):
            pid = fork()
            if pid == 0:
                self.channel.close()
                return trial
            wait_for(pid)
            self.channel.send("done")
        return None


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


class Forked(Exception):
    """Takes a new session out of the server's loop."""


class Server:
    def __init__(self, address):
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(address)
        self.oms = Channel(connection)
        self.answer, self.bytecode = Answer(), tempfile.mkdtemp()
        self.shared = self.collected = None

    def serve(self):
        # A project that is a plugin of pytest is loaded already, perhaps with a mutant, and only a new command can undo that.
        is_fresh = oms_switch.hits == 0
        if is_fresh:
            self.open_shared()
        files = list(self.collected["modules"]) if is_fresh else None
        resets = "process" if is_fresh else "nothing"
        self.oms.send({"files": files, "isolatesFiles": False, "resets": resets, "isAlwaysFresh": is_fresh})
        for trial in iter(self.oms.receive, None):
            if not self.collected:
                self.open_shared()
            if self.collected["hasThreads"] or trial["mutant"] in self.collected["reached"]:
                self.try_alone(trial)
            else:
                self.try_shared(trial)
            self.oms.send(self.answer.take(trial))
        self.close_shared()

    def open(self, *orders):
        session = Session(self.answer, *orders)
        if session.is_inside:
            self.oms.close()
            if self.collected:
                # From here on, sessions compile the same files again and again. In the checkout, bytecode could outlive its source.
                sys.pycache_prefix, sys.dont_write_bytecode = self.bytecode, False
            raise Forked(session)
        return session

    def open_shared(self):
        self.shared = self.open()
        self.collected = self.shared.channel.receive() or _exit(1)

    def close_shared(self):
        if self.shared:
            self.shared.close()
        self.shared = None

    def try_shared(self, trial):
        if not self.shared:
            self.open_shared()
        self.shared.channel.send(trial)
        if not self.shared.channel.receive():
            _exit(1)

    def try_alone(self, trial):
        self.close_shared()
        modules = self.collected["modules"]
        wanted = {module for entry in trial["files"] for module in modules.get(entry["file"], ())}
        self.open(trial, {module for found in modules.values() for module in found} - wanted).close()


def serve(address):
    """Returns only in a forked process, with the session that it is to be."""
    try:
        Server(address).serve()
    except Forked as forked:
        return forked.args[0]
    _exit(0)
