"""64 clients translate a sentence at a time for two minutes, and a tenth of them send bad requests.

Every answer is compared with zoo predict's. The clients share the server's cores.

usage: tools/dev bench serve [MODEL [FLAG...]]
"""

import gzip
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

from common import DATA, NO_GPU, command, print_table, scratch, zoo

CLIENTS = 64
BAD_CLIENTS = 7
SECONDS = 120
SENTENCES = 400
BAD_BODIES = [
    b"",
    b"{",
    b'{"source": 3}',
    b'{"sourse": "x"}',
    b'{"source": "x", "options": {"beam": 9}}',
    b"{" * 9999,
]


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def ask(number: int, address: str, expected: dict[str, str], end: float) -> Counter[str]:
    connection, draw = HTTPConnection(address), random.Random(number)
    sources = list(expected)
    outcomes: Counter[str] = Counter()
    while time.perf_counter() < end:
        source = draw.choice(sources)
        body = draw.choice(BAD_BODIES) if number < BAD_CLIENTS else json.dumps({"source": [source]}).encode()
        connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.load(response)
        if number < BAD_CLIENTS:
            outcomes["refused" if response.status == 400 and answer["message"] else "wrong"] += 1
        else:
            outcomes[
                "right"
                if response.status == 200 and answer["predictions"][0]["text"] == expected[source]
                else "wrong"
            ] += 1
    return outcomes


def main(folder: Path, model: str = "nmt.t5_small", *flags: str) -> None:
    sources = (
        gzip.decompress((DATA / "translation/multi30k/val.en.gz").read_bytes())
        .decode()
        .splitlines()[:SENTENCES]
    )
    (folder / "source").write_text("".join(f"{line}\n" for line in sources))
    zoo("predict", model, os.devnull)  # Downloads and imports it.
    batch = zoo("predict", model, folder / "source", *flags)
    expected = dict(zip(sources, batch.out.splitlines(), strict=True))

    words = command("serve", model, "--port=0", "--json", *flags)
    with (
        subprocess.Popen(words, env=os.environ | NO_GPU, stdout=subprocess.PIPE) as server,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        assert server.stdout is not None
        address = json.loads(server.stdout.readline())["url"].removeprefix("http://")
        start = time.perf_counter()
        clients = [pool.submit(ask, number, address, expected, start + SECONDS) for number in range(CLIENTS)]
        memory = []
        for _ in range(SECONDS):
            time.sleep(1)
            memory.append(resident_mb(server.pid))
        outcomes = sum((client.result() for client in clients), Counter[str]())
        served = outcomes["right"] / (time.perf_counter() - start)
        server.terminate()

    alone = SENTENCES / batch.seconds
    quarters = [f"{max(memory[i : i + SECONDS // 4]):,.0f}" for i in range(0, SECONDS, SECONDS // 4)]
    print_table(
        ["figure", "value"],
        [
            [
                "right, refused as they should be, wrong",
                ", ".join(f"{outcomes[k]:,}" for k in ("right", "refused", "wrong")),
            ],
            ["sentences/s: served, zoo predict", f"{served:.1f}, {alone:.1f} ({served / alone:.0%})"],
            ["most resident MB in each quarter", " ".join(quarters)],
            ["exit code after SIGTERM", str(server.returncode)],
        ],
    )


if __name__ == "__main__":
    with scratch() as scratch_folder:
        main(Path(scratch_folder), *sys.argv[1:])
