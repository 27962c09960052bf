"""Real `git-oboe` processes that start at once, since they are forked from one that has done the imports."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import suppress

from gitobo.cli.main import main
from gitobo.tools import TOOLSETS

_forks = multiprocessing.get_context("forkserver")
_TOOLS = [f"gitobo.tools.{module}" for each in TOOLSETS.values() for module in each]
_forks.set_forkserver_preload(["pytest", "gitobo.cli.root", "gitobo.server.app", *_TOOLS])
# A process's exit code can be read only once, and starting any process looks for those of all the others.
_turn = threading.Lock()


def _run(command, folder, environment, streams):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    sys.stdin, sys.stdout = os.fdopen(0, encoding="utf-8"), os.fdopen(1, "w", encoding="utf-8")
    sys.argv = command
    main()


class ForkedProcess:
    """As much of `subprocess.Popen` as the soak needs. Standard input and output are always pipes."""

    def __init__(self, command, cwd, env, encoding, **_):
        (theirs_in, ours_in), (ours_out, theirs_out) = _forks.Pipe(duplex=False), _forks.Pipe(duplex=False)
        with theirs_in, ours_in, ours_out, theirs_out, _turn:
            self._process = _forks.Process(target=_run, args=(command, cwd, env, [theirs_in, theirs_out]))
            self._process.start()
            self.pid = self._process.pid
            self.stdin = os.fdopen(os.dup(ours_in.fileno()), "w", encoding=encoding)
            self.stdout = os.fdopen(os.dup(ours_out.fileno()), encoding=encoding)

    def poll(self):
        with _turn:
            return self._process.exitcode

    def wait(self):
        while self.poll() is None:
            time.sleep(0.005)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)
