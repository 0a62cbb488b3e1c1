import numpy as np
import pytest

from graymem import samples
from graymem.model.recognizer import memory
from graymem.model.recognizer.coding import encode, expand, select, well_formed, winners
from graymem.model.recognizer.config import Encoding

ENCODINGS = {
    "global": Encoding(),
    "local": Encoding.choose("local"),
    "sharp": Encoding.choose(fuzziness=0, share=0.25),
    "widest": Encoding(fuzziness=7),
    "levels": Encoding(edge_levels=3, orientations=32, steps=1),
}


@pytest.fixture(scope="module")
def frames():
    noise = np.random.default_rng(0).integers(0, 256, (5, 128, 128), np.uint8)
    return np.concatenate([samples.photographs(14, (128, 128), 256), noise, noise[:1] * 0, noise[:1] | 255])


@pytest.mark.parametrize("encoding", ENCODINGS.values(), ids=ENCODINGS)
def test_every_code_has_the_same_number_of_ones(encoding, frames):
    codes = encode(frames, encoding)
    assert (expand(codes, encoding).sum(axis=1) == encoding.ones).all()
    assert well_formed(codes, encoding)


@pytest.mark.parametrize("encoding", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize("stored", [1, 2, 21])
def test_scores_equal_the_papers_matrix_product(encoding, stored, frames):
    codes = encode(frames, encoding)
    patterns, matrix = expand(codes, encoding).astype(int), memory.Matrix(codes[:stored], encoding)
    for code, pattern in zip(codes, patterns, strict=True):
        assert np.array_equal(matrix.scores(code), patterns[:stored] @ pattern)


def test_local_coding_sets_three_neighbouring_bits_everywhere(frames):
    bits = expand(encode(frames, ENCODINGS["local"]), ENCODINGS["local"]).reshape(-1, 16)
    assert (bits.sum(axis=1) == 3).all()
    assert ((bits & np.roll(bits, 1, axis=1)).sum(axis=1) == 2).all()


def test_stronger_edges_get_more_ones_and_ties_go_to_the_first():
    encoding = Encoding(width=64, height=24, coded=4, edge_levels=2)
    code = select(np.full((1, 6), 9), np.array([[5, 9, 5, 0, 5, 5]]), encoding)
    assert expand(code, encoding).reshape(6, 16).sum(axis=1).tolist() == [5, 5, 3, 0, 3, 0]


def test_the_lowest_of_equal_filters_wins():
    field = np.array([[0, -7, 7, 3], [0, 0, 0, 0], [1, 2, 3, 255]], np.int16).T.reshape(1, 4, 1, 3)
    assert [part.tolist() for part in winners(field)] == [[[5, 0, 3]], [[7, 0, 255]]]


@pytest.mark.parametrize("top", [1, 2, 7, 40, 99])
def test_best_breaks_ties_by_index(top):
    scores = np.random.default_rng(top).integers(0, 5, 40).astype(np.uint16)
    assert memory.best(scores, top).tolist() == sorted(range(40), key=lambda at: -int(scores[at]))[:top]


def test_feature_balance_tells_even_use_from_uneven(frames):
    local = ENCODINGS["local"]
    codes = encode(frames, local)
    assert np.array_equal(memory.line_sums(codes, local), expand(codes, local).sum(axis=0))
    every_orientation = np.arange(16, 32, dtype=np.uint8)[:, None].repeat(196, axis=1)
    assert memory.feature_balance(every_orientation, local) == 1
    assert memory.feature_balance(every_orientation[[0, 0, 0]], local) == pytest.approx(3 / 16)
