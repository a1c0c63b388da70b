"""Recordings that come as samples with their rate."""

import numbers
import struct
from typing import Any

import numpy as np

from modelzoo._errors import InputError, warn

_MOST_CHANNELS = 64
_LOUDEST = 16  # Mixing or resampling may overshoot 1, but not by this.


def is_samples(data: Any) -> bool:
    is_pair = isinstance(data, tuple) and len(data) == 2
    return is_pair and isinstance(data[1], numbers.Real) and not isinstance(data[0], str)


def file_of(recording: Any) -> bytes:
    """Samples become a WAV file of floats. Bytes are a file's already."""
    if isinstance(recording, bytes):
        return recording
    if not is_samples(recording):
        raise InputError(
            f"a recording is (samples, rate), a file's bytes or a path; found {type(recording).__name__}."
        )
    samples, rate = np.asarray(recording[0]), recording[1]
    if not 1 <= rate <= 1e6 or rate != int(rate):
        raise InputError(f"a rate is a whole number of samples a second; found {rate}.")
    if samples.ndim == 1:
        samples = samples[:, None]
    elif samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
        samples = samples.T
    if samples.ndim != 2 or not 1 <= samples.shape[1] <= _MOST_CHANNELS:
        raise InputError(
            f"samples have one axis for time, and at most one for channels; found {samples.shape}."
        )
    if samples.dtype in (np.int16, np.int32):
        samples = samples / -np.iinfo(samples.dtype).min
    elif samples.dtype.kind != "f":
        raise InputError(f"samples are floats from -1 to 1, int16 or int32; found {samples.dtype}.")
    if not np.isfinite(samples).all():
        raise InputError("the samples hold NaN or infinity.")
    if (peak := max(samples.max(initial=0), -samples.min(initial=0))) > _LOUDEST:
        warn(f"float samples go from -1 to 1, and these reach {peak:.0f}. Scale them, or give them as int16.")
    if samples.size >= (1 << 30) - 16:
        raise InputError("the recording is too long to pass as samples. Give its file's path.")

    data, channels, rate = samples.astype("<f4").tobytes(), samples.shape[1], int(rate)
    layout = struct.pack("<4sIHHIIHH", b"fmt ", 16, 3, channels, rate, 4 * channels * rate, 4 * channels, 32)
    riff = struct.pack("<4sI4s", b"RIFF", 36 + len(data), b"WAVE")
    return riff + layout + struct.pack("<4sI", b"data", len(data)) + data
