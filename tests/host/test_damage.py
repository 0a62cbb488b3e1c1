import numpy as np
import pytest

from graymem import GraymemError, damage, generate

GRAY = np.full((40, 100, 100), 8, np.uint8)
PICTURE = generate(1, (40, 30), 256)[0]


def test_noise_is_in_sixteenths_of_full_scale():
    assert np.std(damage.gaussian(GRAY, 1.7) - 8.0) == pytest.approx((1.7**2 + 1 / 12) ** 0.5, rel=0.01)
    assert np.std(damage.gaussian(GRAY * 16, 1.7, 256) - 128.0) == pytest.approx(27.2, rel=0.01)


def test_truncated_noise_leaves_more_pixels_alone():
    assert np.mean(damage.gaussian(GRAY, 1) == 8) == pytest.approx(0.383, abs=0.005)
    assert np.mean(damage.gaussian(GRAY, 1, truncate=True) == 8) == pytest.approx(0.683, abs=0.005)


def test_shares():
    salted = damage.salt_and_pepper(GRAY, 0.3)
    assert [np.mean(salted == level) for level in (0, 15)] == pytest.approx([0.15, 0.15], abs=0.005)
    assert (np.mean(damage.black_out(GRAY, 0.25) == 0, axis=(1, 2)) == 0.25).all()
    assert (np.mean(damage.white_out(GRAY, 0.49) == 15, axis=(1, 2)) == 0.49).all()
    probes, known = damage.drop_pixels(GRAY, 0.4)
    assert known.mean() == pytest.approx(0.6, abs=0.005)
    np.testing.assert_array_equal(probes, known * 8)


def test_each_half_is_blacked_out_in_turn():
    halves = damage.half_black(GRAY) == 0
    assert (halves.mean(axis=(1, 2)) == 0.5).all()
    assert len(np.unique(halves, axis=0)) == 4


def test_a_cover_is_the_same_part_of_another_picture():
    covered = damage.cover(PICTURE, 0.25, 256, by=255 - PICTURE)
    assert np.count_nonzero(covered == 255 - PICTURE) == 300 == np.count_nonzero(covered != PICTURE)


def test_light():
    ramp = [[0, 64, 255]]
    assert damage.relight(ramp, 256, gain=0.5, offset=40).tolist() == [[40, 72, 168]]
    assert damage.relight(ramp, 256, gamma=0.5).tolist() == [[0, 128, 255]]
    assert damage.relight([[200] * 3], 256, falloff=0.4).tolist() == [[200, 140, 80]]
    assert damage.relight([[15, 8]], gain=0.5).tolist() == [[8, 4]]


def test_a_shift_moves_whole_pixels_in_all_eight_directions():
    ways = set()
    for moved in damage.shift([PICTURE] * 60, 2, 256):
        (way,) = [
            (x, y)
            for x in (-2, 0, 2)
            for y in (-2, 0, 2)
            if np.array_equal(np.roll(PICTURE, (y, x), (0, 1))[2:-2, 2:-2], moved[2:-2, 2:-2])
        ]
        ways.add(way)
    assert len(ways - {(0, 0)}) == len(ways) == 8


def test_blur_spreads_a_line_by_its_radius():
    line = np.zeros((9, 41), np.uint8)
    line[:, 20] = 255
    profile = damage.blur(line, 2, 256)[4]
    assert np.average((np.arange(41) - 20) ** 2, weights=profile) ** 0.5 == pytest.approx(2, abs=0.15)


def test_a_lower_jpeg_quality_errs_more():
    errors = [np.abs(damage.jpeg(PICTURE, quality, 256) - PICTURE.astype(int)).mean() for quality in (100, 50, 10)]
    assert errors[0] < 1 < errors[1] < errors[2] < 20


def test_a_camera_keeps_within_its_ranges():
    spot = np.zeros((200, 200), np.uint8)
    spot[96:104, 96:104] = 255
    views = damage.camera([spot] * 100, 256, sigma=0)
    places = np.array([np.argwhere(view > 80).mean(axis=0) for view in views]) - 99.5
    assert 7 < np.abs(places).max() <= 8.6
    assert 0.55 * 255 - 20 <= views.max(axis=(1, 2)).min() < 150
    assert 15 < views[:, 0, 0].max() <= 20
    assert damage.camera(spot, 256, size=(50, 40)).shape == (40, 50)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: damage.salt_and_pepper(GRAY, 30), r"0\.3 for 30%"),
        (lambda: damage.relight(GRAY, gamma=float("nan")), "gamma must be"),
        (lambda: damage.blur(GRAY, 1e9), "under 1000"),
        (lambda: damage.shift(GRAY, 0.5), "whole number"),
        (lambda: damage.cover(GRAY, 0.3, by=GRAY[0, :5]), "`by` is"),
        (lambda: damage.blur([1, 2, 3], 1), "shape"),
    ],
)
def test_bad_values_are_named(misuse, message):
    with pytest.raises(GraymemError, match=message):
        misuse()
