"""The plugin that makes pytest a warm runner. oms_server.py says which process does what. PYTEST_DONT_REWRITE"""
import atexit
import gc
import inspect
import os
import re
import tempfile
import threading

# A test may replace any of these.
from os import _exit, getpid, listdir

import pytest
from _pytest import runner
from _pytest.junitxml import bin_xml_escape, mangle_test_address

import oms_checkpoints
import oms_server
import oms_switch

NO_MUTANT = {"mutant": 0, "hitLimit": 0}


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config):
    # A pytest that a test starts is not ours.
    address = os.environ.pop("OMS_WARM", None)
    if not address:
        yield
        return
    plugins = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name != __name__]
    if plugins:
        os.environ["PYTEST_PLUGINS"] = ",".join(plugins)
    basetemp = os.path.join(tempfile.mkdtemp(), "pytest")
    session = oms_server.serve(address)
    # The output of thousands of trials would pass the sandbox's limit.
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    early_config.known_args_namespace.no_cov = True
    early_config.pluginmanager.register(Trials(session, basetemp))
    if (yield).excinfo:
        _exit(1)


def census_file(path):
    """The file as the census names it: from the root of the checkout if it is found from the check's folder."""
    full = os.path.join(os.environ["OMS_CHECK_FOLDER"], path)
    return os.path.relpath(full, os.environ["OMS_ROOT"]) if os.path.exists(full) else path


def census_name(item):
    *owners, name = mangle_test_address(item.nodeid)
    classes = [part for part in ".".join(owners).split(".") if re.match("[A-Z]", part)]
    return " > ".join(classes + [str(bin_xml_escape(name))])


class Trials:
    def __init__(self, session, basetemp):
        self.session, self.basetemp = session, basetemp
        self.trial = session.trial
        self.unloaded = []
        self.tests = []
        self.outcomes = set()
        self.names = {}
        self.checkpoint = None
        self.has_teardown = False
        self.begin(self.trial or NO_MUTANT)

    def begin(self, trial):
        pid = getpid()

        def give_up():
            if getpid() == pid:
                self.report()
            _exit(1)

        oms_switch.begin(trial["mutant"], trial["hitLimit"])
        oms_switch.give_up = give_up

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config):
        # Reports, coverage and readable tracebacks only cost time here, and xdist's workers could not be forked.
        vars(config.option).update(xmlpath=None, no_cov=True, tbstyle="native", numprocesses=0, dist="no", tx=[])
        # pytest empties a folder that it is given, where it would otherwise make one more for each trial.
        config.option.basetemp = config.option.basetemp or self.basetemp
        yield
        # A script that called pytest.main() must not go on in each fork.
        atexit._run_exitfuncs()
        _exit(0)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector):
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        if is_file and module_of(collector) in self.session.ignored:
            collector.collect = list
        report = (yield).get_result()
        if report.failed:
            self.unloaded.append(census_file(report.fspath))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session):
        files = {path: census_file(path) for path in {item.location[0] for item in session.items}}
        self.names = {item: (files[item.location[0]], census_name(item)) for item in session.items}
        # Otherwise the garbage collector touches every object, and each fork has to copy them all.
        gc.freeze()
        is_fork = not self.trial
        if is_fork:
            self.open_files = len(listdir("/dev/fd"))
            self.session.channel.send(self.collected())
            self.trial, self.checkpoint = oms_checkpoints.next_trial(self.session.channel, self.position_of)
        if not self.trial:
            session.items = []
            yield
            return
        if is_fork:
            atexit._clear()
            self.begin(NO_MUTANT if self.checkpoint else self.trial)
        session.items = self.chosen(self.trial)
        # A folder whose conftest.py does not load takes its test files with it.
        for file in (entry["file"] for entry in self.trial["files"]):
            if any((file + "/").startswith(path + "/") for path in self.unloaded):
                self.tests.append({"file": file, "name": "", "status": "failed"})
        session.testsfailed = 0
        session.config.option.maxfail = int(self.trial["bail"])
        if (yield).excinfo and not any(test["status"] == "failed" for test in self.tests):
            self.fail_outside()
        try:
            # This tears down the fixtures that are left after a failure. The session's own hooks are not the trial's to end.
            runner.pytest_sessionfinish(session)
        except BaseException:
            self.fail_outside()
        self.report()
        if is_fork:
            atexit._run_exitfuncs()
            _exit(0)

    def collected(self):
        modules = {file: set() for file in self.unloaded}
        for item, (file, _) in self.names.items():
            modules.setdefault(file, set()).add(module_of(item))
        return {
            "modules": {file: list(found) for file, found in modules.items()},
            "reached": list(oms_switch.outside),
            # A fork has none of its parent's threads.
            "hasThreads": threading.active_count() > 1,
        }

    def chosen(self, trial):
        """The trial's tests. An inherited test is named after its base class's file, but runs with its own module."""
        wanted = {
            entry["file"]: (rank, entry["names"] is None, set(entry["names"] or ()))
            for rank, entry in enumerate(trial["files"])
        }
        items, ranks = [], {}
        for item, (file, name) in self.names.items():
            rank, is_whole, names = wanted.get(file, (0, False, ()))
            if is_whole or name in names:
                items.append(item)
                ranks.setdefault(module_of(item), rank)
        return sorted(items, key=lambda item: ranks[module_of(item)])

    def position_of(self, trial):
        """How many of the trial's tests come before the first that reaches its mutant. 0 if that is not known."""
        first = {tuple(test) for test in trial.get("firstReaching", ())}
        items = self.chosen(trial) if first else ()
        return next((position for position, item in enumerate(items) if self.names[item] in first), 0)

    def wait_at_checkpoint(self, config):
        """Returns in the process that goes on from here, to run a trial or to become a later checkpoint."""
        here, self.checkpoint = self.checkpoint, None
        # A thread is lost in a fork, and a port or a database would be in the way of other trials.
        if not self.has_teardown and threading.active_count() == 1 and len(listdir("/dev/fd")) <= self.open_files:
            self.trial, self.checkpoint = oms_checkpoints.next_trial(here.channel, self.position_of, here)
            if not self.trial:
                _exit(0)
        if self.checkpoint:
            return self.begin(NO_MUTANT)
        mutant = self.trial["mutant"]
        if mutant in oms_switch.outside or any(mutant in test.get("reached", ()) for test in self.tests):
            # The mutant should have been on before now. The server tries again from the start.
            self.fail_outside()
        self.begin(self.trial)
        config.option.maxfail = int(self.trial["bail"])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item):
        if self.checkpoint and item is item.session.items[self.checkpoint.position]:
            self.wait_at_checkpoint(item.config)
        self.outcomes, reached = set(), set()
        oms_switch.reached = reached
        yield
        oms_switch.reached = oms_switch.outside
        if "skipped" in self.outcomes and "failed" not in self.outcomes:
            oms_switch.outside.update(reached)
            return
        file, name = self.names[item]
        status = "failed" if "failed" in self.outcomes else "passed"
        self.tests.append({"file": file, "name": name, "status": status, "reached": list(reached)})

    def pytest_runtest_logreport(self, report):
        # A subtest that is skipped does not make its test skipped.
        if not (report.skipped and hasattr(report, "context")):
            self.outcomes.add(report.outcome)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        own = oms_switch.reached
        if fixturedef.scope != "function":
            oms_switch.reached = oms_switch.outside
            self.has_teardown = self.has_teardown or may_tear_down(fixturedef)
        yield
        oms_switch.reached = own

    def fail_outside(self):
        self.tests += [{"file": entry["file"], "name": "", "status": "failed"} for entry in self.trial["files"][:1]]

    def report(self):
        is_endless = oms_switch.hits > oms_switch.limit
        outside = list(oms_switch.outside)
        self.session.answer.give(
            {"tests": self.tests, "reachedOutside": outside, "hits": oms_switch.hits, "isEndless": is_endless}
        )


def module_of(node):
    # Before pytest 7, a node has only `fspath`.
    return str(getattr(node, "path", None) or node.fspath)


def may_tear_down(fixturedef):
    function = fixturedef.func
    may_add_finalizer = "request" in fixturedef.argnames and not function.__module__.startswith("_pytest.")
    return may_add_finalizer or inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
