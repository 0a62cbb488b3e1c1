import numpy as np
import pytest

from graymem import GraymemError, damage, generate
from graymem.model import tiles
from graymem.model.filters import smooth
from graymem.model.gray import from_planes, to_planes

GRAY = np.full((40, 100, 100), 8, np.uint8)


@pytest.mark.parametrize("planes", range(1, 9))
def test_neighbouring_levels_differ_in_one_plane(planes):
    levels = np.arange(2**planes, dtype=np.uint8)
    signs = to_planes(levels, planes)
    assert (np.count_nonzero(np.diff(signs, axis=1), axis=0) == 1).all()
    np.testing.assert_array_equal(from_planes(signs), levels)


def test_plane_zero_is_the_lowest_bit_and_zero_reads_as_zero():
    assert to_planes(np.array([4], np.uint8), 3).ravel().tolist() == [-1, 1, 1]
    assert from_planes(np.array([[0], [1], [5]])).tolist() == [4]


@pytest.mark.parametrize("size", [(1, 1), (2, 7), (25, 25), (70, 33)])
def test_generator_is_seeded_and_takes_any_size(size):
    images = generate(20, size, 256, seed=3)
    assert images.shape == (20, size[1], size[0])
    np.testing.assert_array_equal(images, generate(20, size, 256, seed=3))
    assert not np.array_equal(images, generate(20, size, 256, seed=4))


def test_plasmas_are_smooth_and_holes_add_edges():
    plain, holed = (np.abs(np.diff(generate(10, (65, 65), 256, holes=holes).astype(int))) for holes in (0, 3))
    assert plain.max() < 40
    assert np.median(holed) < 8
    assert np.mean(holed > 40) > 0.01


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
    probes, known = damage.drop_pixels(GRAY, 0.4)
    assert known.mean() == pytest.approx(0.6, abs=0.005)
    np.testing.assert_array_equal(probes, known * 8)


def test_a_percentage_is_not_a_share():
    with pytest.raises(GraymemError, match=r"0\.3 for 30%"):
        damage.salt_and_pepper(GRAY, 30)


def test_tiles_go_row_by_row_and_come_back():
    pictures = generate(2, (6, 4))
    parts = tiles.cut(pictures, (2, 2))
    np.testing.assert_array_equal(parts[6 + 4], pictures[1, 2:, 2:4])
    np.testing.assert_array_equal(tiles.join(parts, (3, 2)), pictures)
    with pytest.raises(GraymemError, match="do not divide"):
        tiles.cut(pictures, (4, 4))


def test_smoothing_uses_only_known_pixels():
    image = np.array([[255, 255, 0], [255, 255, 0]], np.uint8)
    assert smooth(image).tolist() == [[255, 170, 128]] * 2
    assert (smooth(image, image > 0) == 255).all()
