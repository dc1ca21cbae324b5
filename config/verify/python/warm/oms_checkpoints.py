"""Spares a trial the tests that come before the first one to reach its mutant.

They run the same under every mutant that they do not reach, but what they leave in memory may matter, so they cannot be left out.
A *checkpoint* is a process that has run them once and then waits, to be forked for each trial that can start there.
A session, or a checkpoint, keeps at most one checkpoint that is further on, and passes trials down to it.
"""
from oms_process import Child, fork, wait_for

# Fewer tests than this are not worth a process.
MIN_TESTS = 10
MAX_DEPTH = 8


class Checkpoint(Child):
    def __init__(self, files, position, depth):
        self.files, self.position, self.depth = files, position, depth
        super().__init__()


def next_trial(channel, position_of, here=None):
    """Serves the trials that come over `channel`, in a session or in the checkpoint `here`.

    It returns in a fork, with the trial, and with a checkpoint if the fork is to become one. With no more trials, it returns neither.
    """
    position, depth = (here.position, here.depth) if here else (0, 0)
    further = None
    for trial in iter(channel.receive, None):
        start = position_of(trial)
        if start and further and (further.position > start or further.files != trial["files"]):
            further.close()
            further = None
        if start >= position + MIN_TESTS and not further and depth < MAX_DEPTH:
            further = Checkpoint(trial["files"], start, depth + 1)
            if further.is_inside:
                channel.close()
                return trial, further
        if not (start and further):
            pid = fork()
            if pid == 0:
                # A socket that is dropped while open gives a warning, which many projects turn into a failure.
                channel.close()
                if further:
                    further.channel.close()
                return trial, None
            wait_for(pid)
        elif not further.ask(trial):
            # It could not wait there, and has run the trial itself.
            further.close()
            further = None
        channel.send("done")
    if further:
        further.close()
    return None, None
