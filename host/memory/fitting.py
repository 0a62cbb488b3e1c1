"""Matching a memory to gateware."""

from dataclasses import asdict, replace

from ..model.config import COUNTER_BITS, MemoryConfig, Network
from ..model.errors import GraymemError
from .contents import Contents
from .storing import bits_needed

MAX_SIMULATED_WEIGHTS = 2**26
_LANES, _DENSE_LANES = 4, 8  # more would save cycles but not seconds, and take longer to compile


def is_dense(engine: str | None) -> bool | None:
    if engine not in (None, "dense", "factored"):
        raise GraymemError(f"the engines are 'dense' and 'factored', not {engine!r}")
    return None if engine is None else engine == "dense"


def check_engine(network: Network, dense: bool | None, chip: MemoryConfig | None = None) -> None:
    """`dense` is the engine that the user asked for, if any."""
    if chip is not None and dense not in (None, chip.dense):
        raise GraymemError(f"this gateware has the {chip.engine} engine; leave --engine out")
    if dense and network.coupled:
        raise GraymemError("this memory has coupled planes and the dense engine has none; store it with --independent")


def bits_for(contents: Contents, dense: bool) -> int:
    """The width that they were stored for, or else one with which gateware is sure to learn them."""
    recipe, weights = contents.recipe, contents.weights
    if recipe.weight_bits and dense == recipe.dense:
        return recipe.weight_bits
    # A weight may peak above its final value, but never above its row's total.
    return int(weights.totals.max()).bit_length() + 1 if dense else max(COUNTER_BITS, weights.counter_bits)


def sized_config(contents: Contents, dense: bool | None) -> MemoryConfig:
    """Gateware large enough for `contents`, on the engine that they were stored for unless told."""
    network, count, recipe = contents.pictures.network, len(contents.pictures.images), contents.recipe
    dense = recipe.dense if dense is None else dense
    check_engine(network, dense)
    row = network.pixels if dense else count
    if row * network.pixels * network.planes > MAX_SIMULATED_WEIGHTS:
        raise GraymemError(
            f"{row * network.pixels * network.planes:,} weights are past the simulator's limit of "
            f"{MAX_SIMULATED_WEIGHTS:,}; use smaller images" + ", or the factored engine" * dense
        )
    bits = bits_for(contents, dense)
    if dense:
        lanes = -(-row // -(-row // _DENSE_LANES))
        return MemoryConfig(**asdict(network), capacity=count, dense=True, weight_bits=bits, lanes=lanes)
    # Rounded up, so that like jobs share one compiled simulator.
    capacity = min(1 << (count - 1).bit_length(), -(-count // 16) * 16)
    config = MemoryConfig(**asdict(network), capacity=capacity, weight_bits=bits, lanes=min(capacity, _LANES))
    # One wide learner is quicker to simulate than a narrow one for each plane, and to compile.
    words = max(words for words in range(1, 11) if config.groups % words == 0)
    return replace(config, learners=1, learn_words=words) if network.coupled else config


def check_network(network: Network, config: MemoryConfig) -> None:
    if network == config.network:
        return
    ours, theirs = (f"{n.describe()}, F = {n.fraction_bits}, k = {n.step_shift}" for n in (network, config.network))
    raise GraymemError(
        f"the memory is {ours}, and the gateware is {theirs}; "
        "store the images for this gateware (--preset or --on PORT), or build for the memory (--board)"
    )


def check_fit(contents: Contents, config: MemoryConfig) -> None:
    check_network(contents.pictures.network, config)
    if (count := len(contents.pictures.images)) > config.capacity:
        raise GraymemError(f"the memory has {count} images, and the gateware holds {config.capacity}")
    if (bits := bits_needed(contents.weights, config.dense)) > config.weight_bits:
        raise GraymemError(
            f"the memory needs {bits}-bit {'weights' if config.dense else 'counters'}, and the gateware has "
            f"{config.weight_bits}; store the images again with --preset or --on PORT, which fit the margin to it"
        )
