"""Gray coding on chip (2003, figure 2)."""

from amaranth import Cat, Value


def gray_code(level: Value) -> Value:
    return level ^ (level >> 1)


def gray_decode(code: Value) -> Value:
    return Cat(code[plane:].xor() for plane in range(len(code)))
