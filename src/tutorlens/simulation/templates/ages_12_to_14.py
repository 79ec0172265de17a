"""Negative numbers, ratio, linear algebra and right-angled triangles."""

import random

from tutorlens.simulation.problems import Problem
from tutorlens.simulation.templates.helpers import (
    NAMES,
    THINGS,
    decimal,
    fraction,
    person,
    proper_fraction,
    wrong,
)


def subtract_a_negative(rng: random.Random) -> Problem:
    first = rng.randint(2, 9)
    gap = rng.randint(4, 12)
    second = first + gap
    return Problem(
        text=f"Work out -{first} - (-{second}).",
        answer=str(gap),
        misconceptions=(
            wrong("ignores the double negative", -first - second, "went further down because it says take away"),
            wrong("makes every negative positive", first + second, "made it all positive because minuses make a plus"),
        ),
        steps=(f"-{first} - (-{second}) = -{first} + {second}", f"-{first} + {second} = {gap}"),
        topic="negative numbers",
        age=12,
    )


def divide_fractions(rng: random.Random) -> Problem:
    top, bottom = proper_fraction(rng, rng.choice((3, 4, 5)))
    other_top, other_bottom = proper_fraction(rng, rng.choice((7, 8, 9)), least_top=2)
    quotient = fraction(top * other_bottom, bottom * other_top)
    return Problem(
        text=f"What is ({top}/{bottom}) ÷ ({other_top}/{other_bottom})?",
        answer=quotient,
        misconceptions=(
            wrong(
                "multiplies without inverting",
                fraction(top * other_top, bottom * other_bottom),
                "multiplied the tops and the bottoms",
            ),
            wrong(
                "inverts the wrong fraction",
                fraction(bottom * other_top, top * other_bottom),
                "flipped the first fraction and multiplied",
            ),
        ),
        steps=(f"({top}/{bottom}) × ({other_bottom}/{other_top}) = {quotient}",),
        topic="dividing fractions",
        age=12,
    )


def share_in_ratio(rng: random.Random) -> Problem:
    name, friend = rng.sample(NAMES, 2)
    things = rng.choice(THINGS)
    fewer, more = proper_fraction(rng, rng.choice((3, 5, 7)), least_top=2)
    part = fewer * rng.randint(2, 6)
    total = part * (fewer + more)
    share = part * fewer
    return Problem(
        text=(
            f"{name} and {friend} share {total} {things} in the ratio {fewer}:{more}. "
            f"How many {things} does {name} get?"
        ),
        answer=str(share),
        misconceptions=(
            wrong(
                "divides by a term of the ratio",
                total // fewer,
                "divided the total by that person's number in the ratio",
            ),
            wrong("stops at a single part", part, "divided the total by the number of parts"),
        ),
        steps=(
            f"{fewer} + {more} = {fewer + more}",
            f"{total} ÷ {fewer + more} = {part}",
            f"{part} × {fewer} = {share}",
        ),
        topic="sharing in ratio",
        age=12,
    )


def scale_a_recipe(rng: random.Random) -> Problem:
    name = person(rng)
    dish = rng.choice(("pancakes", "scones", "dumplings", "flatbreads"))
    serves = rng.randint(2, 5)
    guests = rng.randint(6, 11)
    each = 5 * rng.randint(4, 14)
    grams = serves * each
    needed = guests * each
    return Problem(
        text=(
            f"{name}'s recipe for {dish} uses {grams} g of flour for {serves} people. "
            f"How many grams of flour are needed for {guests} people?"
        ),
        answer=str(needed),
        misconceptions=(
            wrong("reasons additively", grams + guests - serves, "added the number of extra people to the flour"),
            wrong("skips the unit rate", grams * guests, "multiplied the flour by the new number of people"),
        ),
        steps=(f"{grams} ÷ {serves} = {each}", f"{each} × {guests} = {needed}"),
        topic="direct proportion",
        age=12,
    )


def two_step_equation(rng: random.Random) -> Problem:
    slope = rng.randint(2, 7)
    solution = rng.randint(4, 12)
    constant = slope * rng.randint(1, 4)
    product = slope * solution
    total = product + constant
    return Problem(
        text=f"Solve {slope}x + {constant} = {total}.",
        answer=str(solution),
        misconceptions=(
            wrong(
                "moves a term without changing its sign",
                (total + constant) // slope,
                "moved the number across and added it, then divided",
            ),
            wrong("subtracts the coefficient", product - slope, "took away the number in front of x as well"),
        ),
        steps=(f"{slope}x = {product}", f"{product} ÷ {slope} = {solution}"),
        topic="linear equations",
        age=13,
    )


def expand_bracket(rng: random.Random) -> Problem:
    outside = rng.randint(2, 7)
    slope = rng.randint(2, 6)
    constant = rng.randint(2, 9)
    term = f"{outside * slope}x"
    expanded = f"{term} + {outside * constant}"
    return Problem(
        text=f"Expand {outside}({slope}x + {constant}).",
        answer=expanded,
        misconceptions=(
            wrong(
                "multiplies only the first term", f"{term} + {constant}", "multiplied the first thing in the bracket"
            ),
            wrong(
                "combines unlike terms",
                f"{outside * (slope + constant)}x",
                "put the terms in the bracket together, then multiplied",
            ),
        ),
        steps=(f"{outside} × {slope}x = {term}", f"{outside}({slope}x + {constant}) = {expanded}"),
        topic="expanding brackets",
        age=13,
    )


def triangle_area(rng: random.Random) -> Problem:
    name = person(rng)
    item = rng.choice(("flag", "badge", "sign", "tile"))
    base = 2 * rng.randint(4, 12)
    height = rng.randint(5, 15)
    area = base * height // 2
    return Problem(
        text=(
            f"{name} makes a triangular {item} with a base of {base} cm and a height of {height} cm. "
            "What is its area in square centimetres?"
        ),
        answer=str(area),
        misconceptions=(
            wrong("forgets to halve", base * height, "multiplied the base by the height"),
            wrong("adds the lengths", base + height, "added the base and the height"),
        ),
        steps=(f"{base} × {height} = {base * height}", f"{base * height} ÷ 2 = {area}"),
        topic="triangle area",
        age=13,
    )


def unknown_on_both_sides(rng: random.Random) -> Problem:
    right = rng.randint(2, 5)
    gap = rng.randint(2, 5)
    left = right + gap
    solution = rng.randint(4, 12)
    taken = rng.randint(1, gap * solution // 2 - 1)
    added = gap * solution - taken
    return Problem(
        text=f"Solve {left}x - {taken} = {right}x + {added}.",
        answer=str(solution),
        misconceptions=(
            wrong(
                "moves the x term without changing its sign",
                fraction(added + taken, left + right),
                "added the x terms together",
            ),
            wrong(
                "moves the constant without changing its sign",
                fraction(added - taken, gap),
                "moved the number across and took it away",
            ),
        ),
        steps=(f"{gap}x = {gap * solution}", f"{gap * solution} ÷ {gap} = {solution}"),
        topic="linear equations",
        age=14,
    )


def gradient_between_points(rng: random.Random) -> Problem:
    start_x = rng.randint(1, 5)
    start_y = rng.randint(1, 9)
    run = rng.randint(2, 5)
    gradient = rng.randint(4, 9)
    rise = run * gradient
    end_x = start_x + run
    end_y = start_y + rise
    return Problem(
        text=f"What is the gradient of the line through ({start_x}, {start_y}) and ({end_x}, {end_y})?",
        answer=str(gradient),
        misconceptions=(
            wrong("divides run by rise", fraction(run, rise), "divided the change in x by the change in y"),
            wrong("ignores the run", rise, "found how far the line goes up"),
        ),
        steps=(
            f"{end_y} - {start_y} = {rise}",
            f"{end_x} - {start_x} = {run}",
            f"{rise} ÷ {run} = {gradient}",
        ),
        topic="straight line graphs",
        age=14,
    )


def diagonal_path(rng: random.Random) -> Problem:
    name = person(rng)
    place = rng.choice(("field", "park", "playground", "courtyard"))
    triple = rng.choice(((3, 4, 5), (5, 12, 13), (8, 15, 17)))
    scale = rng.randint(2, 6)
    width, length, diagonal = (scale * side for side in triple)
    return Problem(
        text=(
            f"A rectangular {place} is {length} m long and {width} m wide. "
            f"{name} walks straight from one corner to the opposite corner. "
            "How many metres is the walk?"
        ),
        answer=str(diagonal),
        misconceptions=(
            wrong("adds the sides", length + width, "added the length and the width"),
            wrong("forgets the square root", diagonal**2, "squared the sides and added them"),
        ),
        steps=(f"{length}^2 + {width}^2 = {diagonal**2}", f"√{diagonal**2} = {diagonal}"),
        topic="pythagoras theorem",
        age=14,
    )


def average_speed(rng: random.Random) -> Problem:
    name = person(rng)
    vehicle = rng.choice(("train", "coach", "taxi", "tram"))
    minutes = rng.choice((10, 20, 40, 50))
    speed = 6 * rng.randint(5, 13)
    distance = speed * minutes // 60
    return Problem(
        text=(
            f"{name}'s {vehicle} travels {distance} km in {minutes} minutes. What is its average speed in km per hour?"
        ),
        answer=str(speed),
        misconceptions=(
            wrong(
                "treats time as decimal",
                decimal(100 * distance, minutes),
                "wrote the minutes after a decimal point as hours, then divided",
            ),
            wrong("multiplies distance by time", distance * minutes, "multiplied the distance by the time"),
        ),
        steps=(f"{distance} × 60 ÷ {minutes} = {speed}",),
        topic="speed and time",
        age=14,
    )


BARE = (
    subtract_a_negative,
    divide_fractions,
    two_step_equation,
    expand_bracket,
    unknown_on_both_sides,
    gradient_between_points,
)
WORDED = (share_in_ratio, scale_a_recipe, triangle_area, diagonal_path, average_speed)
