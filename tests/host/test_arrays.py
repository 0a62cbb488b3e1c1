"""Arrays that users really pass, to both APIs."""

import re

import numpy as np
import pytest

from graymem import GraymemError, ImageMemory, Recognizer, generate

FRAMES = generate(5, (64, 64), 256)
FRAMES[:, 0, :2] = 0, 255  # so that each spans the whole range
COLOUR = np.dstack([FRAMES[0]] * 3)
BOTH = pytest.mark.parametrize(("kind", "levels"), [(ImageMemory, 16), (Recognizer, 256)])


def look_up(held, image):
    return (held.recall if isinstance(held, ImageMemory) else held.find)(image)


@BOTH
@pytest.mark.parametrize(
    ("array", "said", "count"),
    [
        (COLOUR, "looks like colour", 1),
        (COLOUR / 255, "looks like colour", 1),
        (np.stack([COLOUR, COLOUR[::-1]]), "looks like colour", 2),
        (FRAMES[0, ..., None] >> 4, "axis of channels", 1),
        (FRAMES.reshape(5, -1) >> 4, "flat vectors", 5),
        (np.where(FRAMES > 127, 1, -1), r"-1\.\.1.*±1", 5),
        (FRAMES / 255, r"float64 values 0\.\.1,", 5),
        (FRAMES / 127.5 - 1, r"float64 values -1\.\.1,", 5),
        (FRAMES * 0.999, r"float64 values 0\.\.254", 5),
        (FRAMES * np.uint16(16), r"uint16 values 0\.\.4080.*12-bit", 5),
        (np.where(FRAMES > 9, FRAMES >> 4, np.nan), "NaN", 5),
    ],
)
def test_an_error_names_what_was_given_and_its_line_converts_it(kind, levels, array, said, count):
    with pytest.raises(GraymemError, match=said) as refusal:
        kind.learn(array)
    line = re.search(r"(?:with|pass) ((?:np\.|\(?array).*?)(?:;|, or| for |$)", str(refusal.value))[1]
    converted = eval(line, {"np": np, "array": array})
    assert (len(kind.learn(converted)), np.ptp(converted) >= 15) == (count, True)

    held = kind.learn(FRAMES // (256 // levels))
    for use in (held.add, lambda image: look_up(held, image)):
        with pytest.raises(GraymemError, match=said):
            use(array)


@BOTH
@pytest.mark.parametrize("shape", [(5, 784), (500, 784), (1797, 64), (26, 64), (5, 600), (28, 28, 3), (28, 28, 4)])
def test_an_ambiguous_shape_is_refused(kind, levels, shape):
    with pytest.raises(GraymemError, match=r"flat vectors|colour"):
        kind.learn(np.zeros(shape, int))


@BOTH
def test_a_lone_image_is_one_image(kind, levels):
    first, second = FRAMES[:2, :48] // (256 // levels)
    held = kind.learn(first)
    held.add(second)
    assert (len(held), look_up(held, second).name) == (2, "1")
    assert (held.is_copy(second, 1), held.is_copy(second, 0)) == (True, False)


@BOTH
def test_a_long_image_is_stored_when_its_meaning_is_clear(kind, levels):
    first, second = generate(2, (320, 48), levels)
    held = kind.learn(first[None])
    held.add(second)
    assert len(held) == 2


def test_narrow_images_are_stored_from_a_list():
    assert ImageMemory.learn(list(generate(8, (3, 20)))).size == (3, 20)


def test_known_pixels_may_be_marked_255():
    memory, known = ImageMemory.learn(FRAMES >> 4), FRAMES[0] > 127
    result = memory.recall(memory.images[2] * known, known * np.uint8(255))
    assert (result.index, result.evidence.levels.figures["equal"]) == (2, 100)
