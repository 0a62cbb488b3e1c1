"""Several views of one thing, in both systems."""

import shutil

import numpy as np
import pytest

from graymem import GraymemError, ImageMemory, Recognizer, damage, evaluate, samples, write_image
from graymem.cli import main

THINGS = ["astronaut.png", "coins.png", "coffee.png"]
LABELS = [thing[:-4] for thing in THINGS for _ in range(5)]


def shots(side, levels, seed):
    """Five takes of each thing, which differ only in their noise."""
    scenes = np.repeat([samples.photograph(thing, (side, side), levels) for thing in THINGS], 5, axis=0)
    return damage.gaussian(scenes, 0.5, levels, seed=seed)


@pytest.fixture(params=["memory", "index"])
def system(request):
    """How to learn, how to ask, and the takes."""
    if request.param == "memory":
        return ImageMemory, ImageMemory.recall, lambda seed: shots(32, 16, seed)
    return Recognizer, Recognizer.find, lambda seed: shots(128, 256, seed)


def test_views_of_one_class_are_not_rivals(system):
    kind, ask, takes = system
    assert np.mean([result.verdict == "match" for result in ask(kind.learn(takes(0)), takes(1))]) < 0.5
    assert [result.label for result in ask(kind.learn(takes(0), labels=LABELS), takes(1))] == LABELS


def test_views_of_other_classes_are_rivals_however_many_views_crowd_the_top(system):
    kind, ask, takes = system
    held = kind.learn(np.concatenate([takes(0)[:5], takes(2)[:5], takes(3)[:1]]), labels=["a"] * 10 + ["b"])
    results = ask(held, takes(1)[:5])
    findings = [getattr(result.evidence, "levels", result.evidence) for result in results]
    assert all((finding.leader == 10) != (finding.rival == 10) for finding in findings)


def test_labels_stay_with_their_images(system, tmp_path):
    kind, ask, takes = system
    images = takes(0)[::5]
    held = kind.learn(images[:2], labels=np.array([7, 8]))
    held.add(images[2:], labels=["cup"])
    held.add(images[:1, ::-1])
    held.remove(0)
    held.save(tmp_path / "file")
    held = kind.load(tmp_path / "file")
    assert (held.labels, held.summary()["classes"]) == ((8, "cup", None), 2)
    assert [(result.label, result.verdict) for result in ask(held, images)] == [
        (None, "unknown"),
        (8, "match"),
        ("cup", "match"),
    ]


@pytest.mark.parametrize("labels", ["abc", ["a"], [0.5, 1, 2], 3])
def test_bad_labels(system, labels):
    kind, _, takes = system
    with pytest.raises(GraymemError, match="list of labels"):
        kind.learn(takes(0)[:3], labels=labels)


def test_tiles_carry_their_pictures_label():
    memory = ImageMemory.learn(shots(32, 16, 0)[::5], labels=["x", "y", "z"], tile=(16, 16))
    result = memory.recall(shots(32, 16, 1)[5])
    assert {result.label, *(tile.label for tile in result.tiles)} == {"y"}


def test_evaluate_leaves_a_class_out_whole():
    rows = {row["damage"]: row for row in evaluate(ImageMemory.learn(shots(24, 16, 0), labels=LABELS), trials=1)}
    assert (rows["strangers"]["wrong"], rows["camera"]["wrong"], rows["camera"]["restored"] > 90) == (0, 0, True)


@pytest.mark.parametrize(("make", "ask"), [("store --size 32x32", "recall"), ("index", "find")])
def test_sub_folders_as_classes(graymem, capsys, make, ask):
    for number, (label, take) in enumerate(zip(LABELS, shots(128, 256, 0), strict=True)):
        write_image(f"{'things' if number < 10 else 'more'}/{label}/{number % 5}.png", take, 256)
    write_image("probe.png", shots(128, 256, 1)[-1], 256)
    graymem(*make.split(), "things", "--classes", "-o", "file")
    graymem("add", "file", "more", "--classes")
    assert graymem("info", "file")[0]["labels"] == LABELS
    assert graymem(ask, "file", "probe.png")[0]["label"] == "coffee"
    main([ask, "file", "probe.png"])
    assert "of class coffee" in capsys.readouterr().out
    shutil.copy("probe.png", "things")
    assert "probe.png is in no class" in graymem(*make.split(), "things", "--classes", "-o", "other", status=2)
