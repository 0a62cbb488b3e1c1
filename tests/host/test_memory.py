import numpy as np
import pytest

from graymem import GraymemError, ImageMemory, damage, generate, samples
from graymem.hw.memory import requests
from graymem.memory.evaluation import DAMAGES, mean_of, noise, noise_tolerance, trial
from graymem.model.learning import learn
from graymem.model.weights import to_patterns
from graymem.reproduce.quality import hard_sets

IMAGES = generate(6, (12, 10))
SPECKS_AND_HOLES = ("30% salt and pepper", "25% blacked out", "50% missing, masked")


@pytest.fixture(scope="module")
def photographs():
    return [ImageMemory.learn(samples.photographs(32, (50, 50), seed=seed)) for seed in range(8)]


def test_strangers_and_pure_noise_do_not_match(photographs):
    rng, verdicts = np.random.default_rng(0), []
    for memory in photographs:
        verdicts += [
            result.verdict
            for result in memory.recall(samples.photographs(24, (50, 50), seed=rng, sources=samples.TUNING))
        ]
        assert trial(memory, noise(40), rng)["wrong"] == 0
    assert verdicts.count("match") <= 0.01 * len(verdicts)


@pytest.mark.parametrize("side", [11, 50, pytest.param(200, marks=pytest.mark.slow)])
def test_similar_images_store_and_are_rarely_mistaken(side):
    rng, mistakes = np.random.default_rng(0), []
    for images in hard_sets((side,)).values():
        memory = ImageMemory.learn(images)
        assert all(result.verdict == "match" for result in memory.recall(images))
        for spoil in [*map(noise, (1.7, 3.4, 5, 8, 30)), *(DAMAGES[name] for name in SPECKS_AND_HOLES)]:
            assert mean_of(trial(memory, spoil, rng) for _ in range(8 if side == 11 else 1))["wrong"] <= 2
        for spoil in DAMAGES.values():
            results = memory.recall(*spoil(images, 16, rng))
            # Blur can make one flat tile an exact copy of another, and that must match.
            mistakes += [
                result.verdict == "match" and not result.evidence.exact and not np.array_equal(result.image, image)
                for result, image in zip(results, images, strict=True)
            ]
    assert np.mean(mistakes) <= 0.005


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("levels", [2, 16, 256])
def test_flat_images_store_and_exact_copies_match(levels, graded):
    images = np.arange(min(levels, 16))[:, None, None] * np.ones((9, 9), int)
    assert [result.index for result in ImageMemory.learn(images, levels).recall(images, graded=graded)] == list(
        range(len(images))
    )


def test_a_probe_that_cannot_tell_two_images_apart_is_unknown():
    images = samples.video_frames(2, (30, 30))
    result = ImageMemory.learn(images).recall(images[0], known=images[0] == images[1])
    assert (result.verdict != "match", result.index, result.name) == (True, None, None)


def test_verdicts_come_with_their_reasons():
    memory = ImageMemory.learn(IMAGES)
    nothing = memory.recall(IMAGES[0], known=np.zeros((10, 12), bool))
    assert (nothing.verdict, nothing.reason) == ("unknown", "no pixel of the probe is known")
    assert memory.recall(IMAGES[0] ^ 1, step_limit=0, retry=False).verdict == "unsettled"
    match = memory.recall(damage.salt_and_pepper(IMAGES[3], 0.1))
    assert (match.verdict, match.index, match.name, match.candidate) == ("match", 3, "3", 3)
    assert 80 < match.evidence.levels.figures["equal"] < 100


def test_missing_pixels_may_hold_anything():
    probe, known = damage.drop_pixels(IMAGES[2], 0.5)
    assert ImageMemory.learn(IMAGES).recall(np.where(known, probe, np.nan), known).index == 2


def test_the_memory_does_not_share_its_input():
    images = IMAGES.copy()
    memory = ImageMemory.learn(images)
    images[:] = 0
    assert memory.recall(IMAGES[1]).index == 1


def test_duplicates_are_reported_and_the_first_is_named():
    memory = ImageMemory.learn(IMAGES[[0, 1, 0]])
    assert memory.duplicates == [[0, 2]]
    assert memory.recall(damage.salt_and_pepper(IMAGES[0], 0.1)).index == 0


@pytest.mark.parametrize("coupled", [False, True])
def test_a_contradicting_pair_is_named_with_its_plane(coupled):
    images = IMAGES[[0, 1, 1]]
    images[2, 3, 4] ^= 0b111  # one bit of the Gray code
    with pytest.raises(GraymemError, match=r"b\.png and c\.png contradict.*row 3, column 4 of plane 2"):
        ImageMemory.learn(images, coupled=coupled, delta=100 if coupled else None, names=["a.png", "b.png", "c.png"])


def test_a_contradiction_among_four_names_all_four():
    images = np.random.default_rng(0).integers(2, size=(5, 6, 6))
    images[1:] = images[1]
    images[1:, 0, :4] = [[0, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 1], [0, 1, 1, 1]]  # an exclusive or
    with pytest.raises(GraymemError, match="still weak in plane 0 are 1, 2, 3, 4;"):
        ImageMemory.learn(images, 2, delta=10, iteration_limit=2000)


def test_the_margin_is_the_largest_that_fits():
    images = samples.video_frames(6, (20, 20))
    memory = ImageMemory.learn(images, weight_bits=5)
    wanted, patterns = memory.network.default_margin(6), to_patterns(images, memory.network)
    margins = (wanted * 3**t // 4**t for t in range(40))
    assert (
        wanted
        > memory.margin
        == next(margin for margin in margins if not learn(patterns, margin, counter_bits=5).status)
    )


def test_images_too_alike_for_the_counters_are_named_with_the_bits_needed():
    images = IMAGES[[0, 1, 2, 1]]
    images[3, 0, :3] ^= 1
    bits = ImageMemory.learn(images, delta=100).counter_bits
    with pytest.raises(GraymemError, match=f"1 and 3 are the most alike.*need {bits} bits"):
        ImageMemory.learn(images, delta=100, weight_bits=4)


def test_add_and_remove_give_what_learning_at_once_would():
    memory = ImageMemory.learn(IMAGES[:4], names=list("abcd"))
    memory.recall(IMAGES[0])
    memory.add(IMAGES[4:], ["e", "f"])
    memory.remove(["b", 2])
    assert memory.names == tuple("adef")
    assert memory.recall(IMAGES[5]).name == "f"
    np.testing.assert_array_equal(memory.weights(0), ImageMemory.learn(IMAGES[[0, 3, 4, 5]]).weights(0))

    for change in (
        lambda: memory.add(IMAGES[1], labels=[0.5]),
        lambda: memory.add(IMAGES[1], ["a"]),
        lambda: memory.remove(range(4)),
    ):
        with pytest.raises(GraymemError):
            change()
    assert memory.names == tuple("adef")


def test_tiles_are_reassembled_and_a_patchwork_is_no_match():
    pictures = samples.photographs(2, (60, 40))
    memory = ImageMemory.learn(pictures, tile=(20, 20))
    result = memory.recall(damage.salt_and_pepper(pictures[1], 0.2), trace=True)
    assert (result.index, len(result.tiles), result.trajectory.shape[1:]) == (1, 6, (4, 40, 60))
    np.testing.assert_array_equal(result.trajectory[-1, 3] > 0, pictures[1] > 7)
    patchwork = memory.recall(np.vstack([pictures[0, :20], pictures[1, 20:]]))
    assert (patchwork.verdict, {tile.verdict for tile in patchwork.tiles}) == ("unknown", {"match"})


def test_large_pictures_are_stored_whole():
    pictures = samples.photographs(4, (512, 512))
    assert ImageMemory.learn(pictures).recall(damage.gaussian(pictures[2], 1.7)).index == 2


def test_noise_tolerance_tells_photographs_from_near_copies(photographs):
    assert noise_tolerance(photographs[0]) >= 2.5
    assert noise_tolerance(ImageMemory.learn(samples.video_frames(8, (11, 11)))) <= 1.7


@pytest.mark.parametrize("engine", ["dense", "factored"])
def test_the_simulator_gives_the_models_answers(engine):
    images = generate(3, (6, 6))
    memory = ImageMemory.learn(images, on="sim", engine=engine)
    assert (memory.coupled, memory.cycles > 108) == (engine == "factored", True)
    other = ImageMemory.learn(generate(3, (6, 6), seed=2), engine=engine)
    for held in (memory, other, memory):
        probes = damage.salt_and_pepper(held.images, 0.15)
        for ours, model in zip(held.recall(probes, on="sim", trace=True), held.recall(probes, trace=True), strict=True):
            assert (ours.verdict, ours.index, model.cycles, ours.cycles > 72) == (
                model.verdict,
                model.index,
                None,
                True,
            )
            np.testing.assert_array_equal(ours.trajectory, model.trajectory)
            assert (ours.judge, model.judge) == ("host" if engine == "dense" else "gateware", "host")


def test_a_verdict_that_is_not_the_models_is_an_error(monkeypatch):
    memory, honest = ImageMemory.learn(generate(3, (6, 6))), requests.judgement_of
    monkeypatch.setattr(requests, "judgement_of", lambda reply: honest(reply)._replace(accepted=False))
    with pytest.raises(GraymemError, match=r"the gateware's verdict.* is not the model's"):
        memory.recall(memory.images[1], on="sim")


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        (IMAGES * 16, {}, "array // 16"),
        (IMAGES / 15, {}, "np.rint"),
        (IMAGES.astype(int) - 1, {}, "np.clip"),
        ([IMAGES[0], IMAGES[0, :5]], {}, "differ in size"),
        (["a.png"], {}, "read_image"),
        ([], {}, "empty"),
        (IMAGES, {"levels": 10}, "levels must be"),
        (IMAGES, {"names": ["a"]}, "one string for each"),
        (IMAGES, {"engine": "dense", "coupled": True}, "independent planes"),
        (IMAGES, {"preset": "icebreaker"}, "gateware is 25x25"),
        (IMAGES, {"tile": (5, 5)}, "do not divide"),
        (np.zeros((1, 1, 1)), {}, "2 to"),
        (np.broadcast_to(np.uint8(0), (4097, 2, 2)), {}, "4,096"),
        (np.broadcast_to(np.uint8(0), (17, 2048, 2048)), {}, "pass the limit"),
    ],
)
def test_bad_input_is_refused_with_the_remedy(images, options, message):
    with pytest.raises(GraymemError, match=message):
        ImageMemory.learn(images, **options)


def test_bad_probes_are_refused():
    memory = ImageMemory.learn(IMAGES)
    with pytest.raises(GraymemError, match=r"size=\(12, 10\)"):
        memory.recall(IMAGES[0].T)
    with pytest.raises(GraymemError, match="True and False"):
        memory.recall(IMAGES[0], known=IMAGES[0])


def test_large_frames_that_barely_differ_get_the_margin_that_they_can_reach():
    frames = np.repeat(samples.photograph("camera.png", (400, 400))[None], 2, axis=0)
    frames[1, 0, :9] ^= 1
    memory = ImageMemory.learn(frames)
    assert memory.network.default_margin(2) > memory.margin == memory.network.default_margin(2) * 3**3 // 4**3
    assert [result.index for result in memory.recall(frames)] == [0, 1]
    with pytest.raises(GraymemError, match="raise --iteration-limit"):
        ImageMemory.learn(frames, delta=200_000, iteration_limit=500)


def test_a_shared_background_is_no_evidence():
    blank, marked = np.full((2, 50, 50), 15)
    marked[10:40, 24:27] = 0
    memory = ImageMemory.learn([blank, generate(1, (50, 50))[0]])
    assert (memory.recall(marked).candidate, memory.recall(marked).verdict) == (0, "unknown")
    assert memory.recall(damage.black_out(damage.salt_and_pepper(blank, 0.2), 0.1)).nearest == 0
    assert memory.recall(damage.salt_and_pepper(blank, 0.2)).index == 0


def test_options_may_be_numpy_values_or_iterators(tmp_path):
    options = {"iteration_limit": np.int64(999), "weight_bits": np.uint8(7), "tile": np.array([6, 5])}
    ImageMemory.learn(IMAGES, names=iter("abcdef"), **options).save(tmp_path / "m")
    assert ImageMemory.load(tmp_path / "m").names == tuple("abcdef")


def test_booleans_are_not_indexes():
    with pytest.raises(GraymemError, match="whole number"):
        ImageMemory.learn(IMAGES).remove([False, False, True])


def test_a_bad_seed_or_back_end_is_named():
    with pytest.raises(GraymemError, match="seed must be"):
        generate(1, (4, 4), seed=-1)
    with pytest.raises(GraymemError, match="`on` is"):
        ImageMemory.learn(generate(1, (4, 4)), on=None)
