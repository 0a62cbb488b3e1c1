from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from graymem import samples, write_image
from graymem.recognizer.trial import moved
from graymem.reproduce import janssen


@pytest.fixture
def indexed(graymem):
    for name in samples.HELD_OUT:
        write_image(f"photos/{Path(name).stem}.png", samples.photograph(name, (200, 160), 256), 256)
    write_image("dim.png", samples.photograph("chelsea.png", (200, 160), 256) // 2, 256)
    write_image("blank.png", np.zeros((9, 9)), 256)
    [record] = graymem("index", "photos", "-o", "photos.index")
    assert (record["images"], record["ones"]) == (6, 390)
    return graymem


def test_find_names_a_match_and_only_a_match(indexed):
    dim, blank = indexed("find", "photos.index", "dim.png", "blank.png", "--top", 3, status=1)
    assert (dim["verdict"], dim["name"], len(dim["candidates"])) == ("match", "chelsea.png", 3)
    assert (blank["verdict"], blank["name"]) == ("unknown", None)


def test_find_searches_and_draws(indexed):
    write_image("moved.png", moved(np.asarray(Image.open("dim.png").resize((128, 128))), -6, 4), 256)
    [record] = indexed("find", "photos.index", "moved.png", "--search", "--plot", "seen.png")
    assert (record["name"], record["shift"], record["scale"]) == ("chelsea.png", [-6, 4], 1)
    assert Image.open("seen.png").width > 1000


def test_index_takes_every_option(indexed):
    options = {"fuzziness": 0, "strength": 3, "anisotropy": 2, "window": 16, "stride": 4, "pool": 4, "orientations": 8}
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    words += ["--size", "64x48", "--share", 0.5, "--edge-levels", 2, "--regularise", 1]
    [record] = indexed("index", "photos", "-o", "other.index", *words)
    assert record.items() >= (options | {"width": 64, "coded": 58, "edge_levels": 2, "steps": 1}).items()
    assert indexed("find", "other.index", "dim.png")[0]["name"] == "chelsea.png"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("index photos -o photos.index", "--force"),
        ("index photos -o photos/ihc.png --force", "also an input"),
        ("index photos -o new --size 100x100", "try 96x96"),
        ("index photos absent.png -o new", "absent.png"),
        ("find dim.png dim.png", "not a graymem file"),
        ("find photos.index dim.png --plot dim.png --force", "also an input"),
        ("find photos.index photos --plot new.png", "one frame"),
        ("find photos.index dim.png --plot new.jpg", ".png"),
        ("find photos.index dim.png --top 0", "top"),
    ],
)
def test_bad_input_is_explained_and_touches_no_file(indexed, words, message):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    assert message in indexed(*words.split(), status=2)
    assert files() == before


@pytest.mark.slow
def test_the_simulated_preset_gives_the_models_file_and_answer(indexed):
    on_sim = ["--on", "sim", "--preset", "icebreaker-recognizer"]
    assert indexed("index", "photos", "-o", "sim.index", *on_sim)[0]["cycles"] > 6 * 128 * 128
    assert Path("sim.index").read_bytes() == Path("photos.index").read_bytes()
    [ours], [model] = (indexed("find", "photos.index", "dim.png", "--top", 4, *on) for on in (on_sim, []))
    assert ours.pop("cycles") > 128 * 128
    assert (ours.pop("judge"), model.pop("judge")) == ("gateware", "host")
    assert ours == model


def test_the_demo_names_all_but_the_stranger(graymem):
    records = graymem("demo", "recognizer", "--on", "model", "-o", "demo.png")
    names = ["camera 0", "chelsea 0", "gravel 0", "ihc 0", None, "motorcycle_left 0"]
    assert [record["name"] for record in records] == names
    assert Image.open("demo.png").width > 6 * 128


def test_the_1990_experiment_gives_the_papers_codes(tmp_path):
    codings, recognition, *_ = (rows for _, rows in janssen.run(tmp_path, 0, quick=True))
    assert [(row["ones"], row["coded"]) for row in codings] == [(588, 196), (390, 130)]
    halved = next(row for row in recognition if row["damage"] == "half cut off")
    assert halved["global"] > 90 > halved["correlation"]
    assert len(list(tmp_path.glob("1990-*.png"))) == 2
