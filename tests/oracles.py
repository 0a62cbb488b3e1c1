"""The 2003 paper's equations, written out literally. Nothing here uses the model."""

from fractions import Fraction

import numpy as np


def dense_rule(patterns, margin, iteration_limit=65_535, weight_limit=None, counter_limit=None):
    """Equation (5), a row at a time. Gives N, the iterations, and whether any row overflowed or stayed weak."""
    xi = np.asarray(patterns, np.int64)
    images, neurons = xi.shape
    weights = np.zeros((neurons, neurons), np.int64)
    most, overflowed, weak_left = 0, False, False
    for i in range(neurons):
        counts = np.zeros(images, np.int64)
        for iteration in range(iteration_limit + 1):
            weak = xi[:, i] * (xi @ weights[i]) < margin
            if not weak.any():
                break
            if iteration == iteration_limit:
                weak_left = True
                break
            row = weights[i] + (weak * xi[:, i]) @ xi
            row[i] = 0
            counts += weak
            if np.abs(row).max() > (weight_limit or np.inf) or counts.max() > (counter_limit or np.inf):
                overflowed = True
                break
            weights[i] = row
        most = max(most, iteration)
    return weights, most, overflowed, weak_left


def fixed_point_step(weights, state, fraction_bits, step_shift):
    """One step in exact fractions."""
    one, updated = 2**fraction_bits, []
    for row, value in zip(weights.tolist(), state.tolist(), strict=True):
        move = Fraction(sum(w * s for w, s in zip(row, state.tolist(), strict=True)), 2**step_shift)
        rounded = int(abs(move) + Fraction(1, 2)) * (1 if move > 0 else -1)
        updated.append(max(-one, min(one, value + rounded)))
    return np.array(updated)


def equation_1(weights, x, alpha_eta):
    """x <- g(x + α W x) in floating point, with W = η N."""
    return np.clip(x + alpha_eta * (weights @ x), -1, 1)
