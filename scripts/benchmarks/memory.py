"""The image memory beside its peers: the same 32 photographs of 50×50×4, and the same probes, one at a time."""

import faiss
import hopfieldkit
import hopfieldnetwork
import numpy as np
from measure import show, timed

from graymem import ImageMemory, damage, samples
from graymem.model.gray import from_planes, to_planes

IMAGES = samples.photographs(32, (50, 50), seed=1)
PROBES = {"noise": damage.gaussian(IMAGES, 1.7), "blackout": damage.black_out(IMAGES, 0.25)}


def signs(images, layers):
    return to_planes(images.reshape(len(images), -1), 4).reshape(len(images), layers, -1).swapaxes(0, 1)


def layered(layers, learn_layer, recall_layer):
    """A learner, which gives a recaller, for a network that knows only ±1 patterns."""

    def learn():
        networks = [learn_layer(patterns) for patterns in signs(IMAGES, layers)]

        def recall(probe):
            states = [
                recall_layer(network, s[0]) for network, s in zip(networks, signs(probe[None], layers), strict=True)
            ]
            return from_planes(np.reshape(states, (4, -1))).reshape(probe.shape)

        return recall

    return learn


def dense_rule(patterns):
    xi = patterns.astype(np.float32)
    weights, margin = np.zeros((xi.shape[1],) * 2, np.float32), np.ceil(3.2 * xi.shape[1])
    while (weak := xi * (xi @ weights.T) < margin).any():
        weights += (weak * xi).T @ xi
        np.fill_diagonal(weights, 0)
    return weights, 8 * xi


def dense_recall(network, start):
    (weights, stored), state = network, 8 * start.astype(np.float32)
    for _ in range(64):
        if (stored == state).all(axis=1).any():
            break
        move = weights @ state / 8
        before, state = state, np.clip(state + np.trunc(move + np.copysign(0.5, move)), -8, 8)
        if (before == state).all():
            break
    return state


def hebbian(patterns):
    network = hopfieldnetwork.HopfieldNetwork(patterns.shape[1])
    network.train_pattern(patterns.T.astype(float))
    return network


def hebbian_recall(network, start):
    network.set_initial_neurons_state(start.astype(float))
    network.update_neurons(0, "sync", run_max=True)
    return network.S


def kit(kind, **options):
    return layered(
        4,
        lambda patterns: kind(patterns.shape[1]).fit(patterns, **options),
        lambda network, start: network.recall(start, seed=0),
    )


def ours(coupled):
    def learn():
        memory = ImageMemory.learn(IMAGES, coupled=coupled)
        return lambda probe: memory.recall(probe).image

    return learn


def nearest():
    index = faiss.IndexFlatL2(IMAGES[0].size)
    index.add(IMAGES.reshape(len(IMAGES), -1).astype(np.float32))
    return lambda probe: IMAGES[index.search(probe.reshape(1, -1).astype(np.float32), 1)[1][0, 0]]


CONTENDERS = {
    "graymem, coupled, with verdict": ours(True),
    "graymem, independent, with verdict": ours(False),
    "dense rule on BLAS, coupled": layered(1, dense_rule, dense_recall),
    "dense rule on BLAS, independent": layered(4, dense_rule, dense_recall),
    "hopfieldnetwork, Hebb": layered(4, hebbian, hebbian_recall),
    "hopfieldkit, Hebb": kit(hopfieldkit.HopfieldNetwork),
    "hopfieldkit, perceptron": kit(hopfieldkit.PerceptronHopfieldNetwork, seed=0),
    "faiss, nearest neighbour (L2)": nearest,
}

rows, first = [], None
for name, learn in CONTENDERS.items():
    learning, recall = timed(learn)
    runs = {
        kind: timed(lambda probes=probes, recall=recall: [recall(probe) for probe in probes])
        for kind, probes in PROBES.items()
    }
    recalling = runs["noise"][0] / len(IMAGES)
    first = first or (learning, recalling)
    row = {"": name, "learn_ms": round(learning * 1e3, 2), "x_first_row": float(f"{learning / first[0]:.3g}")}
    row |= {"recall_ms": round(recalling * 1e3, 3), "x_first_row ": float(f"{recalling / first[1]:.3g}")}
    rows.append(
        row
        | {
            f"exact_%,_{kind}": round(100 * np.mean((found == IMAGES).all(axis=(1, 2))))
            for kind, (_, found) in runs.items()
        }
    )
show("The image memory and its peers (recall timed at sigma 1.7)", rows)
