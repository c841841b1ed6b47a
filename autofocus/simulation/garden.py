"""The built-in scene's pictures: sunflowers at dusk, painted on 640 by 426 pixels."""

import cmath
import math
from random import Random

import numpy as np

from autofocus.arrays import Array
from autofocus.simulation.canvas import Canvas, Window, blend, colour

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_LEAF = (colour("1c3f1e"), colour("6f9b35"))
_HORIZON = 232


def landscape(window: Window) -> Array:
    canvas, random = Canvas(window), Random(1)
    _sky(canvas)
    for height, swell, phase, code in ((190, 20, 0.6, "8a6489"), (213, 12, 2.9, "4c4a6b")):
        ridge = height + swell * np.sin(canvas.x / 83 + phase) + 4 * np.sin(canvas.x / 23 + phase)
        canvas.fill(colour(code), canvas.y - ridge)
    for x in (18, 36, 60, 128, 452, 470, 566, 590, 606):
        top = complex(x, _HORIZON - random.uniform(44, 74))
        canvas.blade(complex(x, _HORIZON + 12), top, 15, (colour("16282a"), colour("2a4238")))
    depth = (canvas.y - _HORIZON) / 150
    canvas.fill(blend(colour("77762e"), colour("12301d"), depth**2 + depth), canvas.y - _HORIZON)
    for nearness in sorted(random.random() ** 2 for _ in range(330)):
        place, radius = (
            complex(random.uniform(0, 640), _HORIZON + 200 * nearness),
            2 + 13 * nearness,
        )
        if nearness > 0.15:
            tip = place + radius * complex(random.uniform(-3, 3), 2.5)
            canvas.blade(place + 1j * radius, tip, radius * 1.2, _LEAF)
        shade = blend(colour("d98a14"), colour("ffcf3a"), random.random())
        canvas.rosette(place, radius, shade, colour("3a2210"))
    canvas.roughen(0.12, where=(canvas.y > _HORIZON).astype(np.float32))
    return canvas.planes


def neighbours(window: Window) -> Array:
    """Two smaller flowers under a string of lights."""
    canvas, random = Canvas(window), Random(2)
    for left, right, sag in ((-20 + 22j, 330 - 8j, 58), (290 - 10j, 670 + 52j, 52)):
        shares = np.linspace(0, 1, 10)
        knots = left + (right - left) * shares + 4j * sag * shares * (1 - shares)
        for knot, following in zip(knots[:-1].tolist(), knots[1:].tolist(), strict=True):
            reach = (following - knot) * 0.15
            canvas.blade(knot - reach, following + reach, 1.6, (colour("141826"),) * 2)
            canvas.bead(knot + 3j, 2.4, colour("20242c"))
            canvas.lamp(knot + 8j, 2.0, colour("ffb45a") * random.uniform(7, 12))
    _sunflower(canvas, random, 548 + 226j, radius=66, seeds=230)
    _sunflower(canvas, random, 92 + 196j, radius=52, seeds=160)
    canvas.roughen(0.08)
    return canvas.planes


def sunflower(window: Window) -> Array:
    canvas = Canvas(window)
    _sunflower(canvas, Random(3), 320 + 213j, radius=158, seeds=760)
    _ladybird(canvas, 362 + 171j, radius=14)
    canvas.roughen(0.09)
    return canvas.planes


def lavender(window: Window) -> Array:
    canvas, random = Canvas(window), Random(4)
    for x, top in ((14, 268), (52, 300), (88, 282), (124, 326), (160, 356), (30, 345), (98, 362)):
        base, tip = complex(x * 0.55, 500), complex(x, top)
        canvas.blade(base, tip, 5, (colour("1f4228"), colour("7d9a62")))
        canvas.blade(base, tip + complex(random.uniform(14, 50), 46), 9, _LEAF, bend=-12)
        heading = (tip - base) / abs(tip - base)
        for whorl in range(7):
            for turn in (-0.85, 0.85, -0.4, 0.4, 0):
                start = tip - heading * 11 * (6 - whorl)
                floret = heading * cmath.rect(20 - whorl, turn + random.uniform(-0.2, 0.2))
                shade = blend(colour("7a52c8"), colour("d5b8ff"), random.random())
                canvas.blade(start, start + floret, 7.5, (colour("35206b"), shade))
    canvas.roughen(0.1)
    return canvas.planes


def _sky(canvas: Canvas) -> None:
    heights, codes = (0, 70, 140, 205), ("1b3560", "466a97", "d0968c", "ffc582")
    stops = np.array([colour(code).ravel() for code in codes])
    sky = np.array([np.interp(canvas.y, heights, channel) for channel in stops.T], np.float32)
    glow = np.exp(-(((canvas.x - 505) / 150) ** 2) - ((canvas.y - 175) / 48) ** 2)
    canvas.fill(sky + 0.7 * glow * colour("ffc060"), np.ones_like(glow))


def _sunflower(canvas: Canvas, random: Random, centre: complex, radius: float, seeds: int) -> None:
    canvas.blade(centre - 0.3j * radius, centre + 12 + 480j, radius * 0.11, _LEAF, radius * 0.08)
    for side, drop in ((-1, 1.42), (1, 1.3), (-1, 2.4), (1, 2.2)):
        base = centre + radius * complex(-0.03, drop)
        tip = base + radius * complex(side * 1.02, -0.36)
        canvas.blade(base, tip, radius * 0.42, _LEAF, side * radius * -0.1)
    for reach, base_code, tip_code in (
        (1.0, "8f3f04", "f0a412"),
        (0.94, "c25c05", "ffc21f"),
        (0.8, "d96f06", "ffd84a"),
    ):
        phase = random.uniform(0, math.tau)
        for petal in random.sample(range(21), 21):
            heading = cmath.rect(
                radius, phase + (petal + random.uniform(-0.2, 0.2)) * math.tau / 21
            )
            tip = centre + heading * reach * random.uniform(0.93, 1.04)
            shades = (colour(base_code), colour(tip_code) * random.uniform(0.68, 0.9))
            bend = radius * random.uniform(-0.025, 0.025)
            canvas.blade(centre + heading * 0.33, tip, radius * 0.145, shades, bend)
    _seed_head(canvas, random, centre, radius * 0.44, seeds)


def _seed_head(canvas: Canvas, random: Random, centre: complex, radius: float, seeds: int) -> None:
    """Vogel's spiral: seed n lies at the square root of n, a golden angle on from the last."""
    canvas.bead(centre, radius * 1.02, colour("24130a"))
    shares, codes = (0, 0.3, 0.55, 0.78, 1), ("8c8f2c", "6b5a1c", "63300f", "a85a16", "dd941f")
    stops = np.array([colour(code).ravel() for code in codes]).T
    waves = [cmath.rect(random.uniform(5, 24), random.uniform(0, math.tau)) for _ in range(9)]
    for seed in range(seeds):
        share = math.sqrt((seed + 0.5) / seeds)
        shade = np.array([np.interp(share, shares, channel) for channel in stops], np.float32)
        place = cmath.rect(share**1.12, seed * _GOLDEN_ANGLE)
        size = radius / math.sqrt(seeds) * (0.66 + 0.3 * share)
        ripeness = math.exp(sum(math.sin((place * wave).real + wave.imag) for wave in waves) / 6.5)
        light = shade[:, None, None] * ripeness * random.uniform(0.5, 1.3)
        canvas.bead(centre + radius * place, size, light, gloss=0.12)
        if 0.62 < share < 0.86 and random.random() < 0.16:
            canvas.rosette(centre + radius * place, size * 1.5, colour("ffd54a"), colour("b5650f"))


def _ladybird(canvas: Canvas, centre: complex, radius: float) -> None:
    heading, black = cmath.rect(radius, 2.2), colour("0c0a0c")
    for turn in (-2.2, -1.5, -0.8, 0.8, 1.5, 2.2):
        canvas.blade(centre, centre + heading * cmath.rect(1.4, turn), 2, (black, black), turn)
    canvas.bead(centre + heading * 0.85, radius * 0.52, black, gloss=0.1)
    for side in (-0.27, 0.27):
        canvas.bead(centre + heading * complex(1.1, side), radius * 0.13, colour("ffffff"))
    canvas.bead(centre, radius, colour("e62410"), gloss=0.35)
    canvas.blade(centre - heading, centre + heading, 1.2, (black, black))
    for spot in (
        0.68,
        0.3 + 0.6j,
        0.3 - 0.6j,
        -0.1 + 0.3j,
        -0.1 - 0.3j,
        -0.55 + 0.45j,
        -0.55 - 0.45j,
    ):
        canvas.bead(centre + heading * spot, radius * 0.16, black)
