"""zoo pack, against tar and Python's tarfile."""

import io
import os
import subprocess
import tarfile
from pathlib import Path


def repack(source, target, rename):
    with tarfile.open(source) as old, tarfile.open(target, "w", format=tarfile.USTAR_FORMAT) as new:
        for member in old:
            content = old.extractfile(member).read()
            member.name = rename.get(member.name, member.name)
            new.addfile(member, io.BytesIO(content))


def test_a_pack_is_the_same_each_time_and_tar_makes_a_checkpoint_of_it(zoo, table):
    zoo("pack", table.model, "-o", "one.zoo")
    for path in table.model.iterdir():
        os.utime(path, (1, 1))
    digest = zoo("add", table.model, "churn", "--json").json()["digest"]
    for model in (table.model, "churn", "one.zoo"):
        zoo("pack", model, "-o", "again")
        assert (zoo.folder / "again").read_bytes() == (zoo.folder / "one.zoo").read_bytes()
    assert zoo("add", "again", "copy", "--json").json()["digest"] == digest
    subprocess.run(["tar", "xf", "one.zoo", "--one-top-level=unpacked"], cwd=zoo.folder, check=True)
    assert table.predict("unpacked").out == table.predict(table.model).out
    assert "one.zoo" in zoo("pack", "one.zoo", "-o", "one.zoo", code=2).err


def test_weights_are_mapped_from_the_pack_itself(zoo):
    zoo("train", "tabular.tabm", "--demo", "-o", "run", model__width=512, trainer__max_steps=1)
    zoo("pack", "run", "-o", "wide.zoo")
    server = zoo.start("serve", "wide.zoo", "--port", "0", "--json")
    try:
        assert server.stdout.readline()
        assert str(zoo.folder / "wide.zoo") in Path(f"/proc/{server.pid}/maps").read_text()
    finally:
        server.kill()
        server.communicate()


def test_damage_anywhere_is_refused(zoo, table):
    zoo("pack", table.model, "-o", "m.zoo")
    sound = (zoo.folder / "m.zoo").read_bytes()
    with tarfile.open(zoo.folder / "m.zoo") as archive:
        members = list(archive)
    places = [member.offset_data + member.size - 2 for member in members]
    places += [
        0,
        members[1].offset + 130,
        members[1].offset + 140,
        members[0].offset_data + 100,
        len(sound) - 1,
    ]
    flipped = [sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :] for place in places]
    for content in (*flipped, b"", sound[:-1024], sound[: len(sound) // 2], sound + bytes(512)):
        zoo.write("bad.zoo", content)
        result = table.predict("bad.zoo", code=2)
        assert "damaged" in result.err
        assert not result.out


def test_a_path_that_leads_out_is_refused(zoo, table):
    zoo("pack", table.model, "-o", "m.zoo")
    for name in ("../settings.yaml", "/settings.yaml"):
        repack(zoo.folder / "m.zoo", zoo.folder / "bad.zoo", {".zoo-pack": name})
        assert "leads out" in table.predict("bad.zoo", code=2).err
    listing = table.variant("listing", "../outside", b"private")
    assert "damaged" in zoo("pack", listing, "-o", "out.zoo", code=2).err
    assert not (zoo.folder / "out.zoo").exists()


def test_a_models_settings_cannot_read_the_environment(zoo, table):
    zoo.env["SECRET"] = "hunter2"
    settings = (table.model / "settings.yaml").read_bytes().replace(b"name: tabular.tabm", b"name: ${SECRET}")
    result = zoo("info", table.variant("prying", "settings.yaml", settings), code=2)
    assert "may not read a variable" in result.err
    assert "hunter2" not in result.out + result.err
