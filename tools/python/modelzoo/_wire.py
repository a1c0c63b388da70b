"""The messages between the package and its engine: JSON, and after it any rows in Arrow's IPC format."""

from __future__ import annotations

import enum
import json
import socket
import struct
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa

_SIZES = struct.Struct("<QQ")
_SMALL = 1 << 16
_FEW_ROWS = 1024


class Status(enum.IntEnum):
    """As zoo_status."""

    OK = 0
    FAILED = 1
    INVALID_INPUT = 2
    PARTIAL = 3
    CANCELLED = 4
    OUT_OF_MEMORY = 5


class EventKind(enum.IntEnum):
    """As zoo_event_kind."""

    INFO = 0
    WARNING = 1
    ERROR = 2
    PROGRESS = 3
    VALIDATION = 4


class Message(NamedTuple):
    fields: dict[str, Any]
    rows: pa.Table | None = None


def send(peer: socket.socket, message: Message) -> None:
    text = json.dumps(message.fields).encode()
    rows = b"" if message.rows is None else _serialise(message.rows)
    head = _SIZES.pack(len(text), len(rows)) + text
    # The flag is for a program that has restored SIGPIPE's default.
    for piece in [head + bytes(rows)] if len(rows) < _SMALL else [head, rows]:
        peer.sendall(piece, socket.MSG_NOSIGNAL)


def receive(peer: socket.socket) -> Message:
    """Raises ConnectionError once the other side has gone."""
    text_size, rows_size = _SIZES.unpack(_fill(peer, bytearray(_SIZES.size)))
    fields = json.loads(bytes(_fill(peer, bytearray(text_size))))
    if rows_size == 0:
        return Message(fields)
    import pyarrow as pa

    return Message(fields, pa.ipc.open_stream(_fill(peer, pa.allocate_buffer(rows_size))).read_all())


def _serialise(rows: pa.Table) -> Any:
    import pyarrow as pa

    def write(sink: Any) -> Any:
        with pa.ipc.new_stream(sink, rows.schema) as writer:
            writer.write_table(rows)
        return sink

    if len(rows) < _FEW_ROWS:
        return write(pa.BufferOutputStream()).getvalue()
    buffer = pa.allocate_buffer(write(pa.MockOutputStream()).size())  # One that grew would be copied.
    write(pa.FixedSizeBufferWriter(buffer))
    return buffer


def _fill(peer: socket.socket, buffer: Any) -> Any:
    rest = memoryview(buffer)
    while rest:
        count = peer.recv_into(rest, 0, socket.MSG_WAITALL)
        if count == 0:
            raise ConnectionResetError
        rest = rest[count:]
    return buffer
