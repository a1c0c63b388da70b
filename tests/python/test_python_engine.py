"""The engine's process: threads, forks, interrupts and deaths."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import modelzoo
import nbclient
import nbformat
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::modelzoo.ZooWarning")


@pytest.fixture(scope="module")
def model(customers):
    return modelzoo.train("tabular.tabm", customers, "left", max_epochs=2, progress=False)


def engines_of(process):
    tasks = Path(f"/proc/{process}/task").iterdir()
    children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    return [child for child in children if b"modelzoo._engine" in Path(f"/proc/{child}/cmdline").read_bytes()]


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def once_training(run, action):
    def watch():
        history = run / "metrics.jsonl"
        wait_until(lambda: history.exists() and '"train"' in history.read_text())
        action()

    threading.Thread(target=watch, daemon=True).start()


def test_threads_share_a_model_while_another_trains(customers, model):
    expected = model.predict_proba(customers)
    with ThreadPoolExecutor(5) as pool:
        other = pool.submit(modelzoo.train, "tabular.tabm", customers, "left", max_epochs=2, progress=False)
        found = list(
            pool.map(lambda row: model.predict_proba(customers[row : row + 100]), range(0, 3000, 100))
        )
    np.testing.assert_allclose(np.concatenate(found), expected, atol=1e-5)
    assert other.result().info["files"]["model.safetensors"] == model.info["files"]["model.safetensors"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_an_engine_of_its_own(customers, model):
    expected = model.predict_proba(customers)
    forks = multiprocessing.get_context("fork")
    answers = forks.SimpleQueue()
    child = forks.Process(
        target=lambda: answers.put((model.predict_proba(customers[:5]), engines_of(os.getpid())))
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0
    found, [engine] = answers.get()
    np.testing.assert_allclose(found, expected[:5], atol=1e-5)
    wait_until(lambda: not is_running(engine))
    np.testing.assert_array_equal(model.predict_proba(customers), expected)


def test_killing_the_engine_raises_and_the_next_call_works(customers, model, tmp_path):
    expected = model.predict_proba(customers)
    [engine] = engines_of(os.getpid())
    once_training(tmp_path / "run", lambda: os.kill(engine, signal.SIGKILL))
    with pytest.raises(modelzoo.EngineError, match="signal 9"):
        modelzoo.train("tabular.tabm", customers, "left", output=tmp_path / "run", max_epochs=10**6)
    np.testing.assert_array_equal(model.predict_proba(customers), expected)


def test_an_interrupted_training_resumes_to_the_same_weights(customers, zoo):
    def train(run, **more):
        settings = {"max_epochs": 40, "width": 16, "progress": False}
        return modelzoo.train("tabular.tabm", customers, "left", output=zoo.folder / run, **settings, **more)

    once_training(
        zoo.folder / "broken", lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    )
    with pytest.raises(KeyboardInterrupt) as caught:
        train("broken")
    assert "resume=True" in caught.value.__notes__[0]
    stopped_at = modelzoo.info(zoo.folder / "broken/last")["step"]
    assert 0 < stopped_at < train("broken", resume=True).summary["steps"]
    train("whole")
    assert zoo.weights("broken/last") == zoo.weights("whole/last")


def test_killing_the_interpreter_leaves_no_process_and_no_file(tmp_path):
    script = """
import os, sys, modelzoo
modelzoo.list()
if os.fork() == 0:  # It lives on, and must not keep the engine.
    sys.stdin.read()
    os._exit(0)
modelzoo.train("tabular.tabm", demo=True, max_epochs=10**6, output="run", progress=False)
"""
    (tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, stdin=subprocess.PIPE
    ) as interpreter:
        try:
            wait_until((tmp_path / "run/metrics.jsonl").exists)
            [engine] = engines_of(interpreter.pid)
        finally:
            interpreter.kill()
        wait_until(lambda: not is_running(engine))
    assert not list((tmp_path / "tmp").iterdir())


def test_the_notebook_runs_and_shows_a_bar(zoo):
    notebook = nbformat.read(zoo.root / "docs/examples/tables.ipynb", 4)
    nbclient.execute(notebook, cwd=zoo.folder, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("application/vnd.jupyter.widget-view+json" in output.get("data", ()) for output in outputs)
