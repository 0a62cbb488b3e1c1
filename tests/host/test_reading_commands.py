"""What every command does about the pictures that it reads and the names that it prints."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from graymem import generate, write_image
from graymem.cli import main

PIXELS = generate(4, (64, 64), 256)
READERS = [
    "store {} -o new",
    "index {} -o new",
    "add m.gmem {}",
    "add i.gidx {}",
    "recall m.gmem {}",
    "recall m.gmem {} --mask mask.npy",
    "find i.gidx {}",
    "damage {} -o out",
    "evaluate {} --trials 1",
]


@pytest.fixture(autouse=True)
def files(graymem):
    for number, image in enumerate(PIXELS):
        write_image(f"clean/{number}.png", image, 256)
    np.save("mask.npy", np.full((64, 64), 255, np.uint8))
    graymem("store", "clean", "-o", "m.gmem")
    graymem("index", "clean", "-o", "i.gidx", "--size", "64x64")
    Path("given").mkdir()


@pytest.mark.parametrize("words", READERS)
def test_depth_and_background(graymem, words):
    words = words.format("given").split()
    Image.fromarray(PIXELS[0] * np.uint16(16)).save("given/0.png")
    Image.fromarray(np.dstack([np.full_like(PIXELS[1], 255), PIXELS[1]])).save("given/1.png")
    assert "--depth" in graymem(*words, status=2)
    assert "--background" in graymem(*words, "--depth", 12, status=2)
    results = graymem(*words, "--depth", 12, "--background", "black", *["--force"] * ("-o" in words))
    if words[0] in ("recall", "find"):
        assert [result["name"] for result in results] == ["0.png", "1.png"]
    elif words[0] == "add":
        assert results[0]["images"] == 4  # both were read as the pictures that are stored already


def test_a_plan_needs_only_the_size(graymem):
    Image.fromarray(PIXELS[0] * np.uint16(16)).save("given/0.png")
    assert graymem("plan", "given", "--board", "icebreaker") == graymem("plan", "clean/0.png", "--board", "icebreaker")


@pytest.mark.parametrize("words", READERS)
def test_colour_and_sub_folders_are_mentioned_once(words, capsys):
    Image.fromarray(PIXELS[0]).convert("RGB").save("given/a gray.png")
    for number in (1, 2):
        Image.fromarray(np.dstack([PIXELS[number]] * 2 + [PIXELS[3]])).save(f"given/colour {number}.png")
    for name in ("cats", "dogs", ".hidden"):
        Path("given", name).mkdir()
    assert main(words.format("given").split()) in (0, 1)
    notes = capsys.readouterr().err
    assert (notes.count("colour is read as gray"), notes.count("colour 1.png")) == (1, 1)
    assert notes.count("skipping sub-folders of given: cats, dogs;") == 1


def test_a_sub_folder_that_is_named_is_not_skipped(capsys):
    write_image("clean/more/4.png", PIXELS[0].T, 256)
    assert main(["store", "clean", "clean/more", "-o", "new"]) == 0
    assert "skipping" not in capsys.readouterr().err


@pytest.mark.parametrize(
    "words",
    [
        *(words.format("given") for words in READERS if words.startswith(("recall", "find", "damage"))),
        "add m.gmem given",
        "add i.gidx given",
        "store clean -o {}",
        "store {} -o new",
        "info {}",
        "info m.gmem {}",
        "info named",
    ],
)
def test_a_name_stays_one_line_of_text(graymem, words, capsys):
    name = "a\x1b[31m\nb.png"
    write_image(f"given/{name}", PIXELS[0], 256)
    graymem("store", "given", "-o", "named")
    try:
        main([word.format(name) for word in words.split()])
    except SystemExit as stop:
        assert stop.code == 2
    printed = "".join(capsys.readouterr())
    assert r"a\x1b[31m\nb.png" in printed
    assert "\x1b" not in printed
