"""The iCE40 UltraPlus's single-port RAM blocks, which synthesis does not infer from Amaranth's memories."""

from amaranth import C, Cat, ClockSignal, Instance, Module, Signal

from ..hw.lib.pipeline import delayed
from ..hw.lib.ram import SinglePortRam
from ..model.errors import GraymemError

DEPTH, WIDTH = 16_384, 16
_NIBBLE = 4


def _lane_nibbles(width: int, lanes: int) -> int:
    """Writes are masked by the nibble, so each lane gets whole ones."""
    return -(-width // lanes // _NIBBLE)


def spram_grid(depth: int, width: int, lanes: int) -> tuple[int, int]:
    """Blocks down and across."""
    return -(-depth // DEPTH), -(-lanes * _lane_nibbles(width, lanes) * _NIBBLE // WIDTH)


def spram(ram: SinglePortRam) -> Module:
    if ram.init:
        raise GraymemError(
            "SPRAM cannot be preloaded: leave platform.single_port_ram unset to use block RAM, "
            "or leave out the preload and send the weights after power-up"
        )
    m = Module()
    rows, columns = spram_grid(ram.depth, ram.width, ram.lanes)
    nibbles, lane_bits = _lane_nibbles(ram.width, ram.lanes), ram.width // ram.lanes
    address = Signal(14 + (rows - 1).bit_length())
    data, mask = Signal(columns * WIDTH), Signal(columns * WIDTH // _NIBBLE)
    m.d.comb += address.eq(ram.address), mask.eq(Cat(lane.replicate(nibbles) for lane in ram.write))
    spare = C(0, nibbles * _NIBBLE - lane_bits)
    m.d.comb += data.eq(Cat(Cat(ram.write_data.word_select(lane, lane_bits), spare) for lane in range(ram.lanes)))

    outputs = Signal(rows * len(data))
    for row in range(rows):
        for column in range(columns):
            m.submodules[f"block{row}_{column}"] = Instance(
                "SB_SPRAM256KA",
                i_CLOCK=ClockSignal(),
                i_ADDRESS=address[:14],
                i_DATAIN=data.word_select(column, WIDTH),
                i_MASKWREN=mask.word_select(column, WIDTH // _NIBBLE),
                i_WREN=ram.write.any() & (address[14:] == row),
                i_CHIPSELECT=1,
                i_STANDBY=0,
                i_SLEEP=0,
                i_POWEROFF=1,  # active low
                o_DATAOUT=outputs.word_select(row * columns + column, WIDTH),
            )
    word = outputs.word_select(delayed(m, address[14:]), len(data)) if rows > 1 else outputs
    m.d.comb += ram.read_data.eq(
        Cat(word.word_select(lane, nibbles * _NIBBLE)[:lane_bits] for lane in range(ram.lanes))
    )
    return m
