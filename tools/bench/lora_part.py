"""whisper-base with LoRA on AN4: its WER, its size, and its text in transformers once exported."""

from pathlib import Path

import jiwer
import soundfile
import torch
import transformers
from common import DATA, print_table, zoo

AN4 = DATA / "speech/an4"
RECIPE: dict[str, object] = {"data.train": AN4 / "train", "trainer.lora": 16}
# Clips at their own length teach the most. transformers pads each to 30 s, so the last minutes do too.
UNPADDED: dict[str, object] = {"trainer.max_time": "13m"}
PADDED: dict[str, object] = {
    "trainer.max_time": "7m",
    "features.padding": "window",
    "trainer.batch_seconds": 10,
    "trainer.valid_examples": 16,
    "trainer.monitor": "loss",
    "optimizer.lr": 0.0001,
    "optimizer.warmup_steps": 10,
}


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.iterdir()) / 2**20


def heard_by_transformers(folder: Path, files: list[Path]) -> list[str]:
    """By greedy search."""
    processor = transformers.WhisperProcessor.from_pretrained(folder)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    texts = []
    for file in files:
        features = processor(soundfile.read(file)[0], sampling_rate=16000, return_tensors="pt")
        with torch.inference_mode():
            tokens = model.generate(features.input_features)
        texts.append(processor.batch_decode(tokens, skip_special_tokens=True)[0].strip())
    return texts


def lora(folder: Path) -> None:
    """whisper-base with LoRA on AN4, for 20 minutes. transformers hears every fourth test clip."""
    first, run = folder / "unpadded", folder / "padded"
    stages = [
        zoo("train", "asr.whisper_base", "-o", path, "--json", settings=RECIPE | settings)
        for path, settings in ((first, UNPADDED), (run, PADDED | {"trainer.init_from": first}))
    ]
    print_table(
        ["stage", "minutes", "epochs", "peak MB", "held-out WER"],
        [
            [
                name,
                f"{stage.seconds / 60:.1f}",
                f"{stage.json()['epochs']:.2f}",
                f"{stage.peak_mb:,.0f}",
                f"{stage.json()['best']['wer']:.2f}",
            ]
            for name, stage in zip(("unpadded", "padded"), stages, strict=True)
        ],
    )
    print(f"Test WER {zoo('eval', run, AN4 / 'test', '--json').json()['wer']:.2f}; the floor is 2.5")

    zoo("export", run, "-o", folder / "merged")
    own, whole = megabytes(run / "best"), megabytes(folder / "merged")
    print(f"The checkpoint has {own:.1f} MB, {own / whole:.1%} of the merged model's; the limit is 5%")

    zoo("export", run, "--format=huggingface", "-o", folder / "exported")
    files = sorted(AN4.glob("test/*/*/*.flac"))[::4]
    said = dict(
        line.split(" ", 1)
        for path in AN4.glob("test/*/*/*.trans.txt")
        for line in path.read_text().splitlines()
    )
    greedy: dict[str, object] = {"decode.beam_size": 1, "decode.fallback": "false"}
    ours = zoo("predict", run, *files, settings=greedy).out.split("\n")[:-1]
    theirs = heard_by_transformers(folder / "exported", files)
    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    wer = 100 * jiwer.wer([said[file.stem] for file in files], [text.upper() for text in theirs])
    print(f"Exported, {same} of {len(files)} texts are the same in transformers, whose WER is {wer:.2f}\n")
