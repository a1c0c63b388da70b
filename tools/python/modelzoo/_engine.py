"""The engine's process. Each connection from the package gets a thread, which makes its calls to libzoo.

It is apart from the user's so that a crash spares the interpreter, and another torch can live there.
"""

import contextlib
import ctypes
import itertools
import json
import math
import os
import select
import shutil
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from ctypes import addressof, byref, c_char_p, c_void_p
from pathlib import Path
from typing import Any

from modelzoo import _library, _wire
from modelzoo._library import arrow_struct, strings
from modelzoo._wire import EventKind, Message, Status

zoo = _library.load()
runtime = c_void_p()


def outcome(status: int, **fields: Any) -> dict[str, Any]:
    return {"status": status, "error": zoo.zoo_last_error().decode(errors="replace"), **fields}


class OpenModel(c_void_p):
    """A call that is using it keeps it open."""

    def __del__(self) -> None:
        zoo.zoo_model_close(self)


models: dict[int, OpenModel] = {}
model_numbers = itertools.count()


class SpooledMetric:
    """Writes what a metric sees to files, and asks the package to score those."""

    def __init__(self, worker: "Worker", name: str, maximize: bool, needs: list[str], folder: str) -> None:
        self._worker, self._name, self._needs, self._folder = worker, name, needs, Path(folder)
        self._states = itertools.count(1)
        self._columns: dict[int, list[int]] = {}  # By state: one for each target that is being scored.
        self.struct = _library.Metric(
            name.encode(),
            not maximize,
            strings(needs),
            None,
            _library.OpenMetric(self._open),
            _library.UpdateMetric(self._update),
            _library.MetricValue(self._value),
            _library.CloseMetric(self._close),
        )

    def _files(self, state: int) -> list[Path]:
        return [self._folder / f"{state}-{index}" for index in range(len(self._needs))]

    def _open(self, _context: None) -> int:
        state = next(self._states)
        self._columns[state] = [0] * len(self._needs)
        return state

    def _update(self, state: int, outputs: Any) -> None:
        with self._worker.cancelling_on_error():
            for index, path in enumerate(self._files(state)):
                output = outputs[index]
                self._columns[state][index] = output.columns
                with path.open("ab") as file:
                    file.write(ctypes.string_at(output.values, 8 * output.rows * output.columns))

    def _value(self, state: int) -> float:
        targets = [
            list(zip(map(str, self._files(one)), columns, strict=True))
            for one, columns in self._columns.items()
        ]
        question = {"metric": self._name, "targets": targets, "index": list(self._columns).index(state)}
        with self._worker.cancelling_on_error():
            if all(self._columns[state]):  # A task's baseline may lack the outputs.
                return float(self._worker.ask(question).fields["value"])
        return math.nan

    def _close(self, state: int) -> None:
        del self._columns[state]
        for path in self._files(state):
            path.unlink(missing_ok=True)


class Worker:
    """Serves one connection, with a session for each call."""

    def __init__(self, peer: socket.socket) -> None:
        self._peer = peer
        self._sending = threading.Lock()
        self._switching = threading.Lock()
        self._session = c_void_p()
        self._is_abandoned = False
        self._quiet_until = math.inf
        self._failure = ""
        self._listener = _library.Listener(self._tell)

    def abandon(self) -> None:
        """For any thread: nobody wants the rest of this call."""
        with self._switching:
            self._is_abandoned = True
            zoo.zoo_session_cancel(self._session)

    def ask(self, question: dict[str, Any]) -> Message:
        self._send(Message(question))
        return _wire.receive(self._peer)

    @contextlib.contextmanager
    def cancelling_on_error(self) -> Iterator[None]:
        """For callbacks, whose exceptions ctypes would print and pass over."""
        try:
            yield
        except Exception as error:
            self._failure = str(error)
            zoo.zoo_session_cancel(self._session)

    def serve(self) -> None:
        try:
            with contextlib.suppress(ConnectionError):
                while True:
                    self._send(self._answer(_wire.receive(self._peer)))
        finally:
            self._peer.shutdown(socket.SHUT_RDWR)

    def _send(self, message: Message) -> None:
        with self._sending:
            _wire.send(self._peer, message)

    def _tell(self, pointer: Any, _context: None) -> int:
        event = pointer.contents
        if event.kind == EventKind.PROGRESS and time.monotonic() < self._quiet_until:
            return 0
        fields = {"event": event.kind, "text": event.text.decode(errors="replace"), "done": event.done}
        with self.cancelling_on_error():
            self._send(Message(fields))
        return 0

    def _answer(self, request: Message) -> Message:
        fields = request.fields
        self._quiet_until, self._failure = time.monotonic() + fields["quiet_seconds"], ""
        with self._switching:
            zoo.zoo_session_open(runtime, self._listener, None, byref(self._session))
            if self._is_abandoned:
                zoo.zoo_session_cancel(self._session)
        try:
            os.chdir(fields["directory"])
            metrics = [SpooledMetric(self, **metric) for metric in fields.get("metrics", ())]
            for metric in metrics:
                if status := zoo.zoo_session_add_metric(self._session, byref(metric.struct)):
                    return Message(outcome(status))
            name = os.fsencode(fields["name"]) if fields.get("name") is not None else None
            options = strings(itertools.chain.from_iterable(fields.get("options", ())))
            reply: Message = getattr(self, "_" + fields["call"])(request, name, options)
            if self._failure:
                return Message({"status": Status.FAILED, "error": self._failure})
            return reply
        except Exception:
            return Message({"status": Status.FAILED, "error": traceback.format_exc()})
        finally:
            with self._switching:
                zoo.zoo_session_close(self._session)
                self._session = c_void_p()

    def _json_from(self, function: Any, *arguments: Any) -> Message:
        text = c_char_p()
        status = function(self._session, *arguments, byref(text))
        return Message(outcome(status, result=json.loads(text.value or "null")))

    def _rows_from(self, function: Any, *arguments: Any) -> Message:
        import pyarrow as pa

        schema, array = arrow_struct(), arrow_struct()
        fields = outcome(function(self._session, *arguments, schema, array))
        if fields["status"] not in (Status.OK, Status.PARTIAL) or not any(array):
            return Message(fields)
        batch = pa.RecordBatch._import_from_c(addressof(array), addressof(schema))
        return Message(fields, pa.Table.from_batches([batch]))

    def _list(self, _request: Message, _name: None, _options: Any) -> Message:
        return self._json_from(zoo.zoo_list)

    def _info(self, _request: Message, name: bytes, _options: Any) -> Message:
        return self._json_from(zoo.zoo_info, name)

    def _train(self, request: Message, name: bytes | None, options: Any) -> Message:
        return self._json_from(zoo.zoo_train, name, os.fsencode(request.fields["run"]), options)

    def _evaluate(self, _request: Message, name: bytes, options: Any) -> Message:
        return self._json_from(zoo.zoo_evaluate, name, options)

    def _explain(self, _request: Message, name: bytes, options: Any) -> Message:
        return Message(outcome(zoo.zoo_explain(self._session, name, options)))

    def _predict_files(self, _request: Message, name: bytes, options: Any) -> Message:
        return self._rows_from(zoo.zoo_predict_files, name, options)

    def _open(self, _request: Message, name: bytes, options: Any) -> Message:
        model = OpenModel()
        if status := zoo.zoo_model_open(self._session, name, options, byref(model)):
            return Message(outcome(status))
        number = next(model_numbers)
        models[number] = model
        return Message(outcome(Status.OK, model=number, result=json.loads(zoo.zoo_model_info(model))))

    def _predict(self, request: Message, _name: None, options: Any) -> Message:
        import pyarrow as pa

        def batches(part: Message) -> Iterator[Any]:
            while part.rows is not None:
                # Even an empty table's columns are checked.
                yield from part.rows.to_batches() or [pa.RecordBatch.from_pylist([], part.rows.schema)]
                part = self.ask({"wants": "rows"}) if part.fields["has_more"] else Message({})

        assert request.rows is not None
        capsule = pa.RecordBatchReader.from_batches(
            request.rows.schema, batches(request)
        ).__arrow_c_stream__()
        stream = _library.stream_in(capsule)
        return self._rows_from(zoo.zoo_predict_stream, models[request.fields["model"]], stream, options)


def serve(control: socket.socket) -> None:
    """Returns once the interpreter has gone, in whatever way."""
    workers: dict[int, Worker] = {}
    poll = select.poll()
    poll.register(control, select.POLLIN)
    while True:
        for descriptor, _ in poll.poll():
            if descriptor in workers:
                poll.unregister(descriptor)
                workers.pop(descriptor).abandon()
                continue
            order, connections, _, _ = socket.recv_fds(control, 64, 1)
            if not order:
                return
            if not connections:
                models.pop(int(order), None)
                continue
            workers[connections[0]] = worker = Worker(socket.socket(fileno=connections[0]))
            poll.register(connections[0], select.POLLRDHUP)
            threading.Thread(target=worker.serve).start()


def main(control_descriptor: str, scratch: str, *options: str) -> None:
    control = socket.socket(fileno=int(control_descriptor))
    sys.modules["numpy"] = None  # type: ignore[assignment]  # pyarrow then starts in half the time.
    # Trying the plugins forks, so it comes before any thread.
    status = zoo.zoo_runtime_open(strings([*options, "try-plugins", "true"]), byref(runtime))
    try:
        with contextlib.suppress(ConnectionError):
            control.send(json.dumps(outcome(status)).encode())
            if status != Status.OK:
                return
            serve(control)
        shutil.rmtree(scratch, ignore_errors=True)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)  # Whatever the workers are doing: a run's checkpoints are whole at any moment.


if __name__ == "__main__":
    main(*sys.argv[1:])
