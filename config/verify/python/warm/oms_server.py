"""Answers the trials of OMS, each in a process of its own. src/ecosystems/warm.ts describes the protocol.

The server stops pytest before it has loaded any of the project. A *session* is a fork of it that goes on to collect the
tests, and each trial runs in a fork of a session. One session serves most trials. A mutant that is hit during
collection gets a session of its own. Only one is open at a time, since a conftest.py may take a port or a database.

A function here that forks returns in the child, so that pytest goes on there from where it was stopped.
"""
import socket
import sys
import tempfile
from os import _exit

import oms_switch
from oms_process import Answer, Channel, Child


class Session(Child):
    """With a trial, it collects all but the `ignored` modules under that trial's mutant, and runs the tests itself."""

    def __init__(self, answer, trial=None, ignored=()):
        self.answer, self.trial, self.ignored = answer, trial, ignored
        super().__init__()


class Forked(Exception):
    """Takes a new session out of the server's loop."""


class Server:
    def __init__(self, address):
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(address)
        self.oms = Channel(connection)
        self.answer, self.bytecode = Answer(), tempfile.mkdtemp()
        self.shared = self.collected = None
        # For each mutant that has run with only the tests that reach it: the first of them in each file, and those that failed.
        self.earlier = {}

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
            can_share = not self.collected["hasThreads"] and trial["mutant"] not in self.collected["reached"]
            self.oms.send(self.try_shared(trial) if can_share else self.try_alone(trial))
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
        mutant, files = trial["mutant"], trial["files"]
        if mutant in self.earlier and all(entry["names"] is None for entry in files):
            first, failed = self.earlier[mutant]
            result = self.run(dict(trial, firstReaching=first))
            # A checkpoint does not restore files, so a failure that was not also seen from a clean start may be its own.
            if failures_in(result) <= failed:
                return result
        result = self.run(trial)
        if mutant and all(entry["names"] for entry in files):
            first = [[entry["file"], entry["names"][0]] for entry in files]
            self.earlier[mutant] = first, {(file, name) for file, name in failures_in(result) if name}
        return result

    def run(self, trial):
        if not self.shared:
            self.open_shared()
        if not self.shared.ask(trial):
            _exit(1)
        return self.answer.take(trial)

    def try_alone(self, trial):
        self.close_shared()
        modules = self.collected["modules"]
        wanted = {module for entry in trial["files"] for module in modules.get(entry["file"], ())}
        self.open(trial, {module for found in modules.values() for module in found} - wanted).close()
        return self.answer.take(trial)


def failures_in(result):
    return {(test["file"], test["name"]) for test in result["tests"] if test["status"] == "failed"}


def serve(address):
    """Returns only in a forked process, with the session that it is to be."""
    try:
        Server(address).serve()
    except Forked as forked:
        return forked.args[0]
    _exit(0)
