"""Writes voice_golden.txt: what Silero's own model makes of the sound in voice_test.cpp.

usage: make_voice_golden.py silero_vad.jit
"""

import sys
from pathlib import Path

import numpy as np
import torch

time = np.arange(100 * 512) / 16000
phase = 2 * np.pi * (130 * time + 3 * np.sin(7 * time))
formants = (500 + 250 * np.sin(19 * time), 1500 + 600 * np.sin(13 * time))
vowels = sum(np.sin(k * phase) / (1 + ((130 * k - f) / 90) ** 2) for k in range(1, 25) for f in formants)
sound = np.where(time % 1.6 < 1, 0.05 * vowels * np.sin(11 * time) ** 2, 0.1 * np.sin(2800 * time))
found = torch.jit.load(sys.argv[1]).audio_forward(torch.tensor(sound, dtype=torch.float32)[None], 16000)
np.savetxt(Path(__file__).with_name("voice_golden.txt"), found.reshape(10, 10), "%.6f")
