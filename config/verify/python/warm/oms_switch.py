"""The switch that instrumented Python asks, as `_oms(id)`. src/ecosystems/warm.ts describes the protocol.

It follows the environment and reports its hits to a file, except in a process where the warm runner has called `begin`.
"""
import builtins
import os
import sys

# A test may replace any of these.
from os import O_APPEND, O_CREAT, O_WRONLY, _exit, close, environ, write
from os import open as open_file

HITS_FILE = environ.get("OMS_HITS")
# Code that catches every exception gets this many more hits before its process is ended.
HITS_PAST_LIMIT = 1000

mutant = int(environ.get("OMS_MUTANT") or 0)
limit = int(environ.get("OMS_HIT_LIMIT") or 0) or sys.maxsize
hits = 0
ever_reached = set()
outside = set()
# Where hits are noted now: the set of the running test, or `outside`.
reached = outside
is_in_runner = False


class Endless(BaseException):
    """This mutant makes the code run without end."""


def give_up():
    """The runner replaces this, so that it can report first."""
    _exit(1)


def is_on(number):
    global hits
    hits += 1
    if hits > limit:
        if hits > limit + HITS_PAST_LIMIT:
            give_up()
        raise Endless()
    if number not in reached:
        note(number)
    return number == mutant


def note(number):
    reached.add(number)
    if number in ever_reached:
        return
    ever_reached.add(number)
    if is_in_runner and is_importing():
        # A module that one test imports is not run again for the next, which depends on it just as much.
        outside.add(number)
    elif not is_in_runner and HITS_FILE:
        file = open_file(HITS_FILE, O_WRONLY | O_APPEND | O_CREAT)
        write(file, b"%d\n" % number)
        close(file)


def is_importing():
    frame = sys._getframe()
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    return frame is not None


def begin(number, hit_limit):
    """Switches a mutant on, in this process and in those that it starts."""
    global mutant, limit, is_in_runner
    mutant, limit, is_in_runner = number, hit_limit or sys.maxsize, True
    environ.update(OMS_MUTANT=str(number), OMS_HIT_LIMIT=str(hit_limit))


def leave_runner():
    """What a forked child notes in its memory is lost, so it reports to the file."""
    global reached, ever_reached, is_in_runner
    reached, ever_reached, is_in_runner = set(), set(), False


os.register_at_fork(after_in_child=leave_runner)
builtins._oms = is_on
