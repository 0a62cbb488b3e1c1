import numpy as np
import pytest

from graymem import GraymemError, generate
from graymem.model import tiles
from graymem.model.gray import from_planes, to_planes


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


def test_tiles_go_row_by_row_and_come_back():
    pictures = generate(2, (6, 4))
    parts = tiles.cut(pictures, (2, 2))
    np.testing.assert_array_equal(parts[6 + 4], pictures[1, 2:, 2:4])
    np.testing.assert_array_equal(tiles.join(parts, (3, 2)), pictures)
    with pytest.raises(GraymemError, match="do not divide"):
        tiles.cut(pictures, (4, 4))
