"""Finding, vetting and loading plugins, each case with a real library."""

import shutil
from pathlib import Path

REASONS = {
    "bad_preset": "model.n_dd: no such setting",
    "crashes": "crashed while loading: Segmentation fault",
    "empty": "not a shared library",
    "exits": "exited while loading",
    "hangs": "it hung",
    "missing_library": "libzoo_absent.so: cannot open shared object file",
    "newer_sdk": "SDK 2.99 (this zoo has 2.0)",
    "no_entry": "lacks the symbol zoo_plugin_register",
    "no_stamp": "has no stamp",
    "other_abi": "libstdc++ pre-cxx11 (this zoo has libstdc++ cxx11)",
    "other_processor": "built for another processor",
    "other_sdk": "SDK 7.0 (this zoo has 2.0)",
    "other_torch": "libtorch 1.13.1 (this zoo has 2.",
    "repeats_name": "the model tabular.half_registered is already registered",
    "text": "not a shared library",
    "throws": "threw while registering: no licence file",
    "throws_on_load": "threw while loading: static trouble",
    "truncated": "truncated",
    "undefined_symbol": "undefined symbol: defined_nowhere",
}


def test_each_bad_plugin_is_refused_with_its_reason_and_the_others_work(zoo):
    zoo.env["ASAN_OPTIONS"] = zoo.env.get("ASAN_OPTIONS", "") + ":handle_segv=0"  # One of them crashes.
    shutil.copytree(zoo.fixtures / "bad", zoo.folder / "bad")
    good = (zoo.fixtures / "extras/extras.so").read_bytes()
    zoo.write("bad/truncated.so", good[: len(good) // 2])
    zoo.write("bad/other_processor.so", good[:18] + b"\x15\x00" + good[20:])
    zoo.write("bad/text.so", "hello\n")
    zoo.write("bad/empty.so", "")
    zoo.env["ZOO_PLUGIN_TIMEOUT"] = "3"

    plugins = {Path(p["file"]).stem: p for p in zoo("plugins", "--plugin-dir", "bad", "--json").json()}
    assert {name for name, plugin in plugins.items() if plugin["status"] == "refused"} == set(REASONS)
    for name, reason in REASONS.items():
        assert reason in plugins[name]["reason"]

    (zoo.folder / "bad/hangs.so").unlink()
    listed = zoo("list", "--plugin-dir", "bad")
    assert "tabular.tabnet" in listed.out
    assert "half_registered" not in listed.out
    assert "refused 18 plugin files" in listed.err
    zoo("train", "tabular.tabnet", "--demo", "-o", "run", "--plugin-dir", "bad", trainer__max_steps=3)


def test_of_two_copies_the_one_found_first_wins(zoo):
    zoo.write("mine/copy.so", (zoo.build / "lib/zoo/plugins/tabular.so").read_bytes())
    out = zoo("plugins", "--plugin-dir", "mine").out
    assert f"loaded   {zoo.folder}/mine/copy.so" in out
    assert (
        f"tabular.so: it repeats a name: the metric group_pearson is already registered by {zoo.folder}/mine"
        in out
    )


def test_a_plugin_moved_out_of_the_tree_is_listed_and_trains(zoo):
    for part in ("bin", "lib"):
        shutil.copytree(zoo.build / part, zoo.folder / "tree" / part)
    zoo.binary = zoo.folder / "tree/bin/zoo"
    (zoo.folder / "mine").mkdir()
    shutil.move(zoo.folder / "tree/lib/zoo/plugins/tabular.so", zoo.folder / "mine")

    assert "tabular" not in zoo("list").out
    assert "tabular.tabnet" in zoo("list", "--plugin-dir", "mine").out
    assert zoo("train", "tabular.tabnet", "--demo", "-o", "run", "--plugin-dir", "mine", "--json").json()[
        "beat_baseline"
    ]
    assert "no loaded plugin provides" in zoo("predict", "run", "run/demo/valid.csv", code=2).err


def test_plugins_are_found_in_the_data_home_but_never_in_the_working_directory(zoo):
    extras = (zoo.fixtures / "extras/extras.so").read_bytes()
    zoo.write("extras.so", extras)
    zoo.env["ZOO_PLUGIN_PATH"] = ":"
    assert "tabular.tiny" not in zoo("list").out
    installed = zoo.write(".data/zoo/plugins/extras.so", extras)
    assert "tabular.tiny" in zoo("list").out
    installed.write_bytes(extras[:100])  # The remembered listing must not outlive the file.
    assert "tabular.tiny" not in zoo("list").out


def test_a_plugin_adds_a_metric_a_loss_and_a_preset_to_another_family(zoo):
    _, y = zoo.table("t.csv", 300)
    extras = ("--plugin-dir", zoo.fixtures / "extras")
    data = {"data__train": "t.csv", "data__target": "y"}
    zoo(
        "train",
        "tabular.tiny",
        "-o",
        "run",
        *extras,
        **data,
        trainer__loss="my_loss",
        trainer__metrics="worst_error",
    )
    score = zoo("eval", "run", "t.csv", "--json", *extras).json()["worst_error"]
    # Predicting does not need that plugin.
    predictions = [float(row["prediction"]) for row in zoo("predict", "run", "t.csv").rows()]
    assert abs(score - abs(y - predictions).max()) < 1e-4
