"""The calculator, against Python's own whole numbers."""

import operator
import random

import pytest
from testbench import run

from graymem.hw.calculator import figures
from graymem.hw.calculator.machine import Calculator
from graymem.hw.calculator.program import Program
from graymem.hw.calculator.terms import Term, larger, smaller, term
from graymem.model.evidence import rules


def printed(program, inputs=None, hold=0):
    """What the program writes to the output `answer`, and its cycles."""
    binary, answers, cycles = program.assembled(), [], [0]
    calculator = Calculator(binary)

    async def bench(context):
        for name, value in (inputs or {}).items():
            context.set(calculator.inputs[name], value)
        await context.tick().repeat(3)
        context.set(calculator.run, 1)
        while not context.get(calculator.outputs.done):
            context.set(calculator.hold, cycles[0] < hold)
            await context.tick()
            cycles[0] += 1
            if context.get(calculator.written.answer):
                answers.append(context.get(calculator.outputs.answer))

    run(calculator, bench)
    assert cycles[0] <= binary.worst_cycles
    return answers, cycles[0]


def answering():
    program = Program()
    answer = program.output("answer", -(2**200), 2**200)
    return program, lambda value: program.set(answer, value)


def expression(dice, leaves, depth):
    """A term, and its value."""
    if depth == 0 or dice.random() < 0.2:
        return dice.choice(leaves)
    (a, x), (b, y) = (expression(dice, leaves, depth - 1) for _ in range(2))
    return dice.choice(
        [
            (a + b, x + y),
            (a - b, x - y),
            (larger(a, 0) * b, max(x, 0) * y),
            (larger(a, 0) // larger(b, 1), max(x, 0) // max(y, 1)),
            (larger(a, 0) % 7, max(x, 0) % 7),
            (larger(a, b), max(x, y)),
            (smaller(a, b), min(x, y)),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_expressions_and_conditions(seed):
    dice, (program, answer), inputs, leaves, wanted = random.Random(seed), answering(), {}, [], []
    for number in range(3 + 4 * seed):
        high = 2 ** dice.randrange(1, 14) - dice.randrange(2)
        low = dice.choice([0, -high])
        inputs[f"in{number}"] = value = dice.choice([low, high, dice.randint(low, high)])
        leaves += [(program.input(f"in{number}", low, high), value), (term(value), value)][: 1 + number % 2]
    for _ in range(25):
        (a, x), (b, y), (c, z) = (expression(dice, leaves, depth) for depth in (3, 1, 1))
        assert a.low <= x <= a.high
        answer(kept := program.let(a))
        first, second = (dice.choice([operator.lt, operator.le, operator.ge, operator.gt]) for _ in range(2))
        join = dice.choice([operator.and_, operator.or_])
        with program.when(program.flag(join(first(kept, b), ~second(b, c))) | c.equals(b)):
            answer(kept + 1)
        wanted += [x, x + 1][: 1 + (join(first(x, y), not second(y, z)) or z == y)]
        leaves += [(kept, x)] * (a.bits < 16)
    assert printed(program, inputs)[0] == wanted


def test_loops_and_arrays():
    program, answer = answering()
    squares, total = program.array(10, 0, 81), program.variable(0, 999, 0)
    with program.each(0, 10, most=10) as number:
        program.index(number)
        program.set(squares.here, number * number)
        answer(squares[0] + squares.here)
    with program.block() as leave, program.each(0, program.input("end", 1, 9), most=5, step=2) as number:
        program.index(number)
        leave(squares.ahead(1) > 40)
        program.set(total, total + squares.ahead(1))
    answer(total)
    assert printed(program, {"end": 9})[0] == [number**2 for number in range(10)] + [1 + 9 + 25]


def test_without_branches_the_worst_case_is_the_only_one():
    def cycles(hold):
        program, answer = answering()
        program.wait(most=max(0, hold - 5))
        answer(program.input("a", 0, 1000) * 13 // 7)
        answers, taken = printed(program, {"a": 999}, hold)
        assert answers == [999 * 13 // 7]
        return taken, program.assembled().worst_cycles

    (quick, quick_bound), (slow, slow_bound) = cycles(0), cycles(50)
    assert (quick, slow, slow - quick) == (quick_bound, slow_bound, 45)


def test_figures_reach_the_bars_that_the_models_do():
    dice, (program, answer), inputs, wanted = random.Random(0), answering(), {}, []
    for number in range(45):
        name = ("percent", "root_percent", "sigmas")[number % 3]
        part, whole = dice.randint(-20 * (name != "root_percent"), 90), dice.choice([0, dice.randrange(300)])
        inputs |= {f"part{number}": part, f"whole{number}": whole}
        ours = getattr(figures, name)(program.input(f"part{number}", -20, 90), program.input(f"whole{number}", 0, 299))
        theirs = getattr(rules, name)(part, whole)
        for bar in {max(1, theirs), min(998, max(1, theirs + 1))}:
            with program.when(ours(bar)):
                answer(bar)
            wanted += [bar] * (theirs >= bar)
    assert printed(program, inputs)[0] == wanted


@pytest.mark.parametrize("bars", [[40], [15, 40, 90]], ids=str)
@pytest.mark.parametrize("name", ["percent", "sigmas"])
def test_kept_figures_and_extremes(name, bars):
    dice, (program, answer), wanted = random.Random(0), answering(), []
    for _ in range(12):
        pairs = [(dice.randint(-9, 60), dice.randrange(150)) for _ in range(2)]
        cells = [(program.variable(-9, 60, part), program.variable(0, 149, whole)) for part, whole in pairs]
        ours, theirs = (
            [getattr(figures, name)(*pair) for pair in cells],
            [getattr(rules, name)(*pair) for pair in pairs],
        )
        least, largest = (figures.Extreme(program, bars, largest=largest) for largest in (False, True))
        for figure in ours:
            least.offer(figure)
            largest.offer(figure)
        for figure, value in (
            (least, min(theirs)),
            (largest, max(theirs)),
            (figures.kept(program, ours[0], bars), theirs[0]),
        ):
            for bar in bars:
                with program.when(figure(bar)):
                    answer(bar)
            answer(0)
            wanted += [*(bar for bar in bars if value >= bar), 0]
    assert printed(program)[0] == wanted


def test_what_the_calculator_cannot_do_is_refused():
    program, answer = answering()
    either = program.input("either", -5, 5)
    for attempt in (lambda: either // 2, lambda: Term(0, 9) // either, lambda: answer(either * either)):
        with pytest.raises(ValueError, match="negative"):
            attempt()
    with pytest.raises(TypeError, match="only on the chip"):
        bool(either > 0)
