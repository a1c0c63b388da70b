"""Starts the engine's process, and calls it."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import IO, TYPE_CHECKING, Any, TypeVar

from modelzoo import _native, _scratch, _wire
from modelzoo._errors import EngineError, InputError, PartialResultError, warn
from modelzoo._progress import Reporter
from modelzoo._wire import Message, Status

if TYPE_CHECKING:
    import pyarrow as pa

    from modelzoo._settings import Options

# An engine reads these when it starts, so a change to one calls for another.
_VARIABLES = ("ZOO_", "XDG_", "HF_", "CUDA_", "OMP_")
# Each part of a table then reuses the memory of the one before, since new pages are slow.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(4 << 20), "MALLOC_TRIM_THRESHOLD_": str(48 << 20)}
_Result = TypeVar("_Result")


def _raise_for(status: int, error: str) -> None:
    if status == Status.INVALID_INPUT:
        raise InputError(error)
    if status == Status.OUT_OF_MEMORY:
        raise MemoryError(error)
    if status == Status.PARTIAL:
        raise PartialResultError(error)
    if status != Status.OK:
        raise EngineError(error)


def _environment() -> dict[str, str]:
    folders = [*filter(os.path.isabs, map(str, sys.path)), os.path.dirname(os.path.dirname(__file__))]
    # Idle workers would spin for milliseconds, on cores on which the interpreter prepares their next rows.
    spinning = {} if "OMP_WAIT_POLICY" in os.environ else {"GOMP_SPINCOUNT": "10000"}
    return spinning | _MALLOC | _native.engine_environment() | {"PYTHONPATH": os.pathsep.join(folders)}


def _stop(child: subprocess.Popen[bytes], log: IO[bytes], sockets: set[socket.socket]) -> None:
    child.kill()
    child.wait()
    _close(log, sockets)


def _close(log: IO[bytes], sockets: set[socket.socket]) -> None:
    log.close()
    for peer in list(sockets):
        peer.close()


class Process:
    """One life of an engine. Any number of threads may call it, each on a connection of its own."""

    def __init__(self, options: Options) -> None:
        _native.library()  # Its message is better here than from the child.
        environment = _environment()
        self._idle: list[socket.socket] = []
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.settimeout(None)
        self._sockets = {self._control}
        words = [str(theirs.fileno()), _scratch.root(), *(word for option in options for word in option)]
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "modelzoo._engine", *words],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                env=environment,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the interpreter, which cancels only its own call.
            )
        self._stop = weakref.finalize(self, _stop, self._child, self._log, self._sockets)
        _processes.add(self)
        greeting = self._control.recv(1 << 16)
        if not greeting:
            raise self._death()
        _raise_for(**json.loads(greeting))
        for line in self._output().splitlines():
            if line.startswith("warning: "):
                warn(line.removeprefix("warning: "))

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def disown(self) -> None:
        """In a forked child, whose copies of the sockets would keep the engine alive."""
        self._stop.detach()
        self._child.returncode = 0
        _close(self._log, self._sockets)

    def close_model(self, number: int) -> None:
        with contextlib.suppress(OSError):
            self._control.send(str(number).encode(), socket.MSG_NOSIGNAL)

    def call(
        self,
        request: dict[str, Any],
        reporter: Reporter | None = None,
        parts: Iterator[tuple[pa.Table, bool]] | None = None,
        score: Callable[[dict[str, Any]], float] | None = None,
    ) -> Message:
        """`parts` gives rows, and whether more follow. `score` answers for the request's metrics."""
        reporter = reporter or Reporter(is_shown=False)
        request = request | {"directory": os.getcwd(), "quiet_seconds": reporter.quiet_seconds}

        def with_next_part(fields: dict[str, Any]) -> Message | None:
            part = next(parts, None) if parts else None
            return part and Message(fields | {"has_more": part[1]}, part[0])

        with contextlib.closing(reporter), self._connection(waits=request["call"] == "train") as peer:
            self._talk(_wire.send, peer, with_next_part(request) or Message(request))
            prepared = with_next_part({})  # While the engine works on the one before.
            while "status" not in (message := self._talk(_wire.receive, peer)).fields:
                if "event" in message.fields:
                    reporter.hear(**message.fields)
                elif score and "metric" in message.fields:
                    self._talk(_wire.send, peer, Message({"value": score(message.fields)}))
                else:
                    self._talk(_wire.send, peer, prepared)
                    prepared = with_next_part({})
        if message.rows is None:  # Rows that are only some of the results go into the caller's exception.
            _raise_for(message.fields["status"], reporter.tidy(message.fields["error"]))
        return message

    def _talk(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        try:
            return function(*arguments)
        except ConnectionError:
            raise self._death() from None

    @contextlib.contextmanager
    def _connection(self, waits: bool) -> Iterator[socket.socket]:
        try:
            peer = self._idle.pop()
        except IndexError:
            peer, theirs = socket.socketpair()
            peer.settimeout(None)
            self._sockets.add(peer)
            with theirs:
                self._talk(socket.send_fds, self._control, [b"+"], [theirs.fileno()])
        try:
            yield peer
        except BaseException:
            # An interrupt may have cut a message in two. Hanging up cancels the call, whatever was said.
            self._sockets.discard(peer)
            with peer, contextlib.suppress(OSError):
                peer.shutdown(socket.SHUT_WR)
                while waits and peer.recv(1 << 16):
                    pass  # A training is saving itself.
            raise
        self._idle.append(peer)

    def _output(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), 4000, max(size - 4000, 0)).decode(errors="replace").strip()

    def _death(self) -> EngineError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(5)
        self._child.kill()
        code = self._child.wait()
        how = (
            f"was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with {code}"
        )
        return EngineError(f"the engine {how}. The next call starts another.\n{self._output()}".strip())


class Engine:
    """Keeps a process alive for one choice of threads, memory and plugins."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._process: Process | None = None

    def process(self) -> Process:
        with _starting:
            if self._process is None or not self._process.is_alive:
                self._process = Process(self._with_default_threads())
            return self._process

    def _with_default_threads(self) -> Options:
        # That is how joblib shares the cores out among its workers.
        share = os.environ.get("OMP_NUM_THREADS", "")
        if share.isdecimal() and int(share) > 0 and "threads" not in dict(self._options):
            return [*self._options, ("threads", share)]
        return self._options


_starting = threading.RLock()
_processes: weakref.WeakSet[Process] = weakref.WeakSet()
_engines: weakref.WeakValueDictionary[object, Engine] = weakref.WeakValueDictionary()
_latest: list[Engine] = []  # Any other lives as long as its models.


def engine_for(options: Options) -> Engine:
    variables = frozenset(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
    with _starting:
        engine = _engines.setdefault((tuple(sorted(options)), variables), Engine(options))
        _latest[:] = [engine]
        return engine


def _after_fork() -> None:
    global _starting
    _starting = threading.RLock()
    for process in _processes:
        process.disown()


os.register_at_fork(after_in_child=_after_fork)
