import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from graymem import GraymemError, Recognizer, samples
from graymem.files.archive import write_archive
from graymem.model.recognizer.config import Encoding
from graymem.recognizer.trial import SIZE, Trial, moved, noise_frames

FRAMES = np.stack([samples.photograph(name, SIZE, 256) for name in samples.HELD_OUT])


@pytest.fixture(scope="module")
def trial():
    return Trial.make()


@pytest.fixture(scope="module")
def full(trial):
    return Recognizer.learn(trial.frames)


@pytest.fixture
def six():
    return Recognizer.learn(FRAMES, names=samples.HELD_OUT)


def right(answers):
    return np.array([found.index == number for number, found in enumerate(answers)])


def matched(answers):
    return np.array([found.verdict == "match" for found in answers])


@pytest.mark.parametrize(
    ("kind", "least"),
    [("noise 10%", 0.99), ("half cut off", 0.98), ("gain halved", 0.99), ("40 levels added", 0.99), ("shifted 2", 0.9)],
)
def test_damaged_photographs_are_named_among_2450(trial, full, kind, least):
    answers = full.find(trial.probes(kind))
    assert right(answers).mean() >= least
    assert matched(answers)[right(answers)].mean() >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["shifted up to 8", "scaled 0.85 to 1.15"])
def test_a_search_names_moved_photographs_among_2450(trial, full, kind):
    assert right(full.find(trial.probes(kind), search=True)).mean() >= 0.9


def test_strangers_and_noise_match_nothing(full):
    assert matched(full.find(samples.photographs(450, SIZE, 256, sources=samples.TUNING))).mean() <= 0.02
    assert not matched(full.find(noise_frames(200, np.random.default_rng(9)))).any()


@pytest.mark.parametrize("coding", ["global", "local"])
def test_a_blank_frame_matches_only_as_an_exact_copy(coding):
    blanks = np.full((3, *SIZE), [[[0]], [[90]], [[255]]])
    recognizer = Recognizer.learn(np.concatenate([blanks, FRAMES]), coding)
    for search in (False, True):
        copies = recognizer.find(blanks, search=search)
        assert (matched(copies) & right(copies)).all()
        assert not matched(recognizer.find(blanks ^ 1, search=search)).any()


@pytest.mark.parametrize("coding", ["global", "local"])
def test_a_shared_blank_background_is_no_evidence(coding):
    pictures = np.full((6, *SIZE), 255, np.uint8)
    for number, frame in enumerate(FRAMES):
        pictures[number, :44] = frame[:44]
    answers = Recognizer.learn(pictures[:3], coding).find(pictures)
    assert matched(answers).tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize(("x", "y", "scale"), [(0, 0, 1), (7, -3, 1), (0, 0, 0.87), (-5, 6, 1.12)])
def test_a_search_reports_the_pose(six, x, y, scale):
    found = six.find(moved(FRAMES[1], x, y, scale), search=True)
    assert (found.name, found.verdict) == ("chelsea.png", "match")
    assert found.shift == pytest.approx((x, y), abs=1)
    assert found.scale == pytest.approx(scale, abs=0.021)


def test_candidates_follow_the_scores(six):
    found, scores = six.find(FRAMES[2], top=99), six.scores(FRAMES[2])
    assert (found.index, found.score) == (2, 390)
    assert [candidate.score for candidate in found.candidates] == sorted(scores, reverse=True)
    assert [scores[candidate.number] for candidate in found.candidates] == sorted(scores, reverse=True)


def test_add_and_remove_give_what_learning_afresh_does(six):
    grown = Recognizer.learn(FRAMES[:3], names=samples.HELD_OUT[:3])
    grown.find(FRAMES[0])
    grown.add(FRAMES[3:], samples.HELD_OUT[3:])
    assert (grown.names, grown.codes.tolist()) == (six.names, six.codes.tolist())
    grown.remove(["camera.png", 2])
    assert [found.verdict == "match" for found in grown.find(FRAMES)] == [False, True, False, True, True, True]
    assert grown.find(FRAMES[5]).index == 3


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda r: r.add(FRAMES[:1], ["camera.png"]), "name of its own"),
        (lambda r: r.add(FRAMES[:2], ["one"]), "one string for each"),
        (lambda r: r.add(FRAMES[:, :64]), r"shape \(128, 128\)"),
        (lambda r: r.add([]), "empty"),
        (lambda r: r.add("a.png"), "read_image"),
        (lambda r: r.add(np.stack([FRAMES[0]] * 3, axis=-1)[None]), "gray"),
        (lambda r: r.remove(["gravel.png", "absent"]), "absent"),
        (lambda r: r.remove(range(6)), "every image"),
        (lambda r: r.find(FRAMES[0] / 255), "not whole numbers"),
        (lambda r: r.find(FRAMES[0, 0]), "shape"),
        (lambda r: r.find(FRAMES[0], top=0), "top"),
        (lambda r: r.find(FRAMES[0], top=5, preset="icebreaker-recognizer"), "best 4"),
        (lambda r: r.find(FRAMES[0], preset="icebreaker"), "needs a recognizer"),
        (lambda r: r.learn(FRAMES, "local", preset="ulx3s-recognizer"), "coded 130, not 196"),
        (lambda r: r.learn(FRAMES.repeat(161, axis=0), preset="icebreaker-recognizer"), "holds 963"),
    ],
)
def test_misuse_is_refused_and_changes_nothing(six, misuse, message):
    with pytest.raises(GraymemError, match=message):
        misuse(six)
    assert (six.names, len(six.codes)) == (samples.HELD_OUT, 6)


def test_a_file_keeps_the_encoding(tmp_path):
    saved = Recognizer.learn(FRAMES[:, :64, :96], share=0.5, edge_levels=2, steps=1, stride=4)
    saved.save(tmp_path / "index")
    loaded = Recognizer.load(tmp_path / "index")
    assert json.loads(json.dumps(loaded.summary())) == saved.summary()
    assert (loaded.frame_size, loaded.find(FRAMES[4, :64, :96]).name) == ((96, 64), "4")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda fields, codes: codes.__setitem__((0, codes[0].argmax()), 200),
        lambda fields, codes: codes.__setitem__((0, codes[0].argmin()), 16),
        lambda fields, codes: fields["names"].pop(),
        lambda fields, codes: fields["encoding"].update(stride=7),
        lambda fields, codes: fields["encoding"].update(colour=1),
    ],
)
def test_a_file_that_makes_no_sense_is_reported_as_damaged(six, tmp_path, spoil):
    fields, codes = {"encoding": Encoding().encoding_fields, "names": list(six.names)}, six.codes.copy()
    spoil(fields, codes)
    write_archive(tmp_path / "index", "index", fields, {"codes": codes})
    with pytest.raises(GraymemError, match="damaged"):
        Recognizer.load(tmp_path / "index")


@pytest.mark.slow
def test_100_000_patterns_take_an_eighth_of_their_frames():
    rng = np.random.default_rng(0)
    tracemalloc.start()
    recognizer = Recognizer.learn(noise_frames(1, rng)[0] for _ in range(100_000))
    recognizer.add(FRAMES)
    found = recognizer.find(FRAMES[3] // 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (found.index, found.verdict) == (100_003, "match")
    assert peak < 100_000 * 128 * 128 / 8


def test_the_model_needs_neither_amaranth_nor_matplotlib():
    script = "import sys, graymem.recognizer; sys.exit(bool({'amaranth', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_candidate_that_is_not_borne_out_yields_to_the_next(trial, full):
    answers = full.find(trial.probes("half cut off"), top=4)
    promoted = [found for found in answers if found.index != found.candidates[0].number]
    assert matched(promoted).any()
    for found in promoted:
        assert (found.index, found.name, found.score) in found.candidates
