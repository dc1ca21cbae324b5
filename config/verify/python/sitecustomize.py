"""Loaded into every Python process of a check, through PYTHONPATH or a .pth file."""
import atexit
import os
import re
import sys
import time

from oms_canary import try_assertions

HERE = os.path.dirname(os.path.abspath(__file__))
# These give their commands an environment of their own making.
TASK_RUNNERS = {"tox", "nox"}
# The project may give these a default. src/verify/census/deferred.ts says why they are kept from it.
DEFERRED = {"PYTHONPATH", "PYTEST_ADDOPTS"}.intersection(os.environ.get("OMS_DEFERRED", "").split())
REPORT_NAME = re.compile(r"/pytest[-\d]*\.xml(?=\S* -o junit_family)")


def program_name():
    """The script or module that Python was asked to run."""
    words = sys.orig_argv[1:] if hasattr(sys, "orig_argv") else getattr(sys, "argv", [])
    return next((os.path.basename(word) for word in words if not word.startswith("-")), "")


def may_be_pytest():
    """Before version 3.10, Python does not tell which module it was asked to run."""
    return any(re.search(r"(^|/)py\.?test(-3)?$", word) for word in getattr(sys, "orig_argv", ["pytest"]))


def leave_python_path():
    rest = [path for path in os.environ.pop("PYTHONPATH", HERE).split(os.pathsep) if os.path.abspath(path) != HERE]
    if rest:
        os.environ["PYTHONPATH"] = os.pathsep.join(rest)


def name_own_report():
    """Each pytest command of a check gets a report of its own, even if a script replaced the variable.

    One that a test starts is not ours to count.
    """
    if "OMS_PYTEST_ADDOPTS" in os.environ and "OMS_REPORTS" in os.environ and "PYTEST_CURRENT_TEST" not in os.environ:
        options = os.environ.get("PYTEST_ADDOPTS", "")
        if not REPORT_NAME.search(options):
            options = (os.environ["OMS_PYTEST_ADDOPTS"] + " " + options).strip()
        os.environ["PYTEST_ADDOPTS"] = REPORT_NAME.sub("/pytest-%d-%d.xml" % (os.getpid(), time.time() * 1000), options)


def pass_environment_on(is_task_runner):
    """Adds our variables to the commands that this process starts.

    A task runner lets only some variables through. Any other program that does so may be a test of its child's.
    """
    import subprocess

    ours = {name: value for name, value in os.environ.items() if name.startswith("OMS_")}
    lists = {"PYTHONPATH": (os.pathsep, HERE)}
    lists.update({name: (" ", os.environ[name]) for name in ("PYTEST_ADDOPTS", "NODE_OPTIONS") if name in os.environ})
    start = subprocess.Popen.__init__

    def start_with_ours(self, *args, **options):
        given = options.get("env")
        if given is not None and "OMS_CANARY" not in given and not is_task_runner:
            return start(self, *args, **options)
        env = options["env"] = dict(os.environ if given is None else given, **ours)
        for name, (separator, value) in lists.items():
            if value not in env.get(name, ""):
                env[name] = separator.join(filter(None, [env.get(name), value]))
        start(self, *args, **options)

    subprocess.Popen.__init__ = start_with_ours


def prepare_for_mutants():
    """The source is instrumented, so every process needs the switch. The first pytest becomes a warm runner."""
    sys.path.append(os.path.join(HERE, "warm"))
    __import__("oms_switch")
    plugins = os.environ.get("PYTEST_PLUGINS", "")
    if "OMS_WARM" in os.environ and "oms_pytest" not in plugins:
        os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [plugins, "oms_pytest"]))


def step_aside():
    """Python loads one sitecustomize, so this loads the one that it hides."""
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != HERE]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = own


if os.environ.get("OMS_CANARY"):
    atexit.register(try_assertions, os.environ["OMS_CANARY"])
    hidden = set() if may_be_pytest() else DEFERRED
    if "PYTEST_ADDOPTS" not in hidden:
        name_own_report()
    if "PYTHONPATH" in hidden:
        leave_python_path()
    if hidden or program_name() in TASK_RUNNERS:
        pass_environment_on(program_name() in TASK_RUNNERS)
if os.environ.get("OMS_PYTHON_SWITCH") and sys.version_info >= (3, 8):
    prepare_for_mutants()
step_aside()
