import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from graymem import GraymemError, ImageMemory, Recognizer, generate
from graymem.files import archive
from graymem.files.output import check_outputs, replacing

IMAGES = generate(3, (6, 4))
RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def saved(tmp_path):
    ImageMemory.learn(IMAGES, names=["é", "b c", "\udce9"], delta=30).save(tmp_path / "m.gmem")
    return tmp_path / "m.gmem"


def test_a_memory_comes_back_whole(saved):
    memory, original = ImageMemory.load(saved), ImageMemory.learn(IMAGES, delta=30)
    assert (memory.names, memory.margin, memory.iterations) == (("é", "b c", "\udce9"), 300, original.iterations)
    np.testing.assert_array_equal(memory.weights(0), original.weights(0))
    memory.save(saved.with_name("again"))
    assert saved.with_name("again").read_bytes() == saved.read_bytes()


def test_files_in_format_1_still_open():
    memory = ImageMemory.load(RELEASED / "format-1.gmem")
    assert (memory.names, memory.size, memory.network.size, memory.margin) == (("left", "right"), (8, 4), (4, 4), 205)
    assert memory.recall(memory.images[1]).name == "right"
    np.testing.assert_array_equal(memory.counters(0), ImageMemory.learn(memory.images, tile=(4, 4)).counters(0))
    assert (memory.labels, memory.unstable) == ((None, None), [])
    recognizer = Recognizer.load(RELEASED / "format-1.gidx")
    assert (recognizer.names, recognizer.labels) == (("left", "right"), (None, None))


def test_no_damage_goes_unnoticed(saved):
    content, original = saved.read_bytes(), ImageMemory.load(saved)
    for length in range(0, len(content), 7):
        saved.write_bytes(content[:length])
        with pytest.raises(GraymemError, match=r"truncated|not a graymem file"):
            ImageMemory.load(saved)
    for place in range(len(content)):
        saved.write_bytes(content[:place] + bytes([content[place] ^ 1 << place % 8]) + content[place + 1 :])
        try:
            memory = ImageMemory.load(saved)
        except GraymemError:
            continue
        assert (memory.summary(), memory.names) == (original.summary(), original.names)  # a bit that ZIP ignores
        np.testing.assert_array_equal(memory.weights(0), original.weights(0))


@pytest.mark.parametrize(
    ("change", "message"), [({"version": archive.VERSION + 1}, "newer graymem"), ({"extra": 1}, "checksum")]
)
def test_a_changed_header(saved, change, message):
    with zipfile.ZipFile(saved) as source:
        members = {name: source.read(name) for name in source.namelist()}
    members["header.json"] = json.dumps(json.loads(members["header.json"]) | change)
    with zipfile.ZipFile(saved, "w") as target:
        for name, content in members.items():
            target.writestr(name, content)
    with pytest.raises(GraymemError, match=message):
        ImageMemory.load(saved)


def test_foreign_and_oversized_files(saved, monkeypatch):
    np.savez(saved.with_name("other.npz"), a=IMAGES)
    with pytest.raises(GraymemError, match="not a graymem file"):
        ImageMemory.load(saved.with_name("other.npz"))
    with pytest.raises(GraymemError, match="graymem recall"):
        Recognizer.load(saved)
    monkeypatch.setattr(archive, "MAX_BYTES", 100)
    with pytest.raises(GraymemError, match="limit of 100 bytes"):
        ImageMemory.load(saved)


def test_a_failed_write_leaves_the_old_file_and_no_litter(saved):
    before = saved.read_bytes()
    with pytest.raises(GraymemError, match="No space"), replacing(saved) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_an_input_is_never_an_output_even_by_another_name(saved):
    link = saved.with_name("link")
    link.symlink_to(saved)
    with pytest.raises(GraymemError, match="also an input"):
        check_outputs([link], [saved], force=True)
