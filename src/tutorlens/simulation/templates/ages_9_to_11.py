"""Longer arithmetic, measures, fractions and decimals."""

import random

from tutorlens.simulation.problems import Problem
from tutorlens.simulation.templates.helpers import (
    THINGS,
    decimal,
    fraction,
    person,
    proper_fraction,
    wrong,
)


def long_multiplication(rng: random.Random) -> Problem:
    first = 10 * rng.randint(2, 6) + rng.randint(2, 9)
    tens = rng.randint(1, 3)
    ones = rng.randint(2, 9)
    second = 10 * tens + ones
    product = first * second
    matching_places = 100 * (first // 10) * tens + (first % 10) * ones
    return Problem(
        text=f"Work out {first} × {second}.",
        answer=str(product),
        misconceptions=(
            wrong(
                "omits the place-holding zero",
                first * (tens + ones),
                "multiplied by each digit and added the rows as they were",
            ),
            wrong("multiplies matching places only", matching_places, "did tens times tens and ones times ones"),
        ),
        steps=(
            f"{first} × {10 * tens} = {first * 10 * tens}",
            f"{first} × {ones} = {first * ones}",
            f"{first * 10 * tens} + {first * ones} = {product}",
        ),
        topic="long multiplication",
        age=9,
    )


def fence_perimeter(rng: random.Random) -> Problem:
    name = person(rng)
    place = rng.choice(("garden", "lawn", "yard", "paddock"))
    length = rng.randint(9, 20)
    width = rng.randint(3, 8)
    perimeter = 2 * (length + width)
    return Problem(
        text=(
            f"{name}'s rectangular {place} is {length} m long and {width} m wide. "
            "How many metres of fence go all the way round it?"
        ),
        answer=str(perimeter),
        misconceptions=(
            wrong("confuses area with perimeter", length * width, "multiplied the length by the width"),
            wrong("adds only the labelled sides", length + width, "added the sides that were given"),
        ),
        steps=(f"{length} + {width} = {length + width}", f"2 × {length + width} = {perimeter}"),
        topic="rectangle perimeter",
        age=9,
    )


def fraction_of_amount(rng: random.Random) -> Problem:
    name = person(rng)
    things = rng.choice(THINGS)
    top, bottom = proper_fraction(rng, rng.choice((3, 4, 5, 8)), least_top=2)
    part = top * rng.randint(1, 4)
    total = bottom * part
    blue = top * part
    return Problem(
        text=f"{name} has {total} {things}, and {top}/{bottom} of them are blue. How many are blue?",
        answer=str(blue),
        misconceptions=(
            wrong("finds only the unit fraction", part, "divided by the bottom of the fraction"),
            wrong(
                "swaps numerator and denominator",
                total // top * bottom,
                "divided by the top and multiplied by the bottom",
            ),
        ),
        steps=(f"{total} ÷ {bottom} = {part}", f"{part} × {top} = {blue}"),
        topic="fractions of amounts",
        age=9,
    )


def add_decimals(rng: random.Random) -> Problem:
    tenths = 10 * rng.randint(2, 7) + rng.randint(1, 9)
    hundredths = 100 * rng.randint(2, 6) + 10 * rng.randint(1, 7) + rng.randint(1, 9)
    first = decimal(tenths, 10)
    second = decimal(hundredths, 100)
    total = decimal(10 * tenths + hundredths, 100)
    parts_apart = decimal(100 * (tenths // 10) + tenths % 10 + hundredths, 100)
    return Problem(
        text=f"Work out {first} + {second}.",
        answer=total,
        misconceptions=(
            wrong(
                "lines up the last digits",
                decimal(tenths + hundredths, 100),
                "lined the numbers up on the right and added",
            ),
            wrong(
                "reads decimal parts as whole numbers",
                parts_apart,
                "added the numbers before the point, then the numbers after it",
            ),
        ),
        steps=(f"{first} + {second} = {total}",),
        topic="adding decimals",
        age=10,
    )


def order_of_operations(rng: random.Random) -> Problem:
    start = rng.randint(3, 15)
    first = rng.randint(3, 9)
    second = rng.randint(5, 9)
    last = rng.randint(2, 4)
    product = first * second
    result = start + product - last
    return Problem(
        text=f"Work out {start} + {first} × {second} - {last}.",
        answer=str(result),
        misconceptions=(
            wrong("works from left to right", (start + first) * second - last, "worked along from left to right"),
            wrong(
                "multiplies last",
                (start + first) * (second - last),
                "did the adding and taking away before multiplying",
            ),
        ),
        steps=(f"{first} × {second} = {product}", f"{start} + {product} - {last} = {result}"),
        topic="order of operations",
        age=10,
    )


def buses_needed(rng: random.Random) -> Problem:
    outing = rng.choice(("zoo", "museum", "beach", "theatre"))
    seats = rng.randint(8, 16)
    full = rng.randint(4, 9)
    spare = rng.randint(2, seats - 1)
    children = seats * full + spare
    return Problem(
        text=(
            f"A school takes {children} children to the {outing}. Each minibus holds {seats} children. "
            "How many minibuses are needed?"
        ),
        answer=str(full + 1),
        misconceptions=(
            wrong("ignores the remainder", full, "divided and left out the remainder"),
            wrong("answers with the remainder", spare, "divided and wrote down what was left over"),
        ),
        steps=(
            f"{seats} × {full} = {seats * full}",
            f"{children} - {seats * full} = {spare}",
            f"{full} + 1 = {full + 1}",
        ),
        topic="interpreting remainders",
        age=10,
    )


def hours_to_minutes(rng: random.Random) -> Problem:
    name = person(rng)
    journey = rng.choice(("train journey", "flight", "hike", "ferry crossing"))
    hours = rng.randint(2, 5)
    minutes = 5 * rng.randint(2, 11)
    total = 60 * hours + minutes
    return Problem(
        text=f"{name}'s {journey} takes {hours} hours and {minutes} minutes. How many minutes is that in total?",
        answer=str(total),
        misconceptions=(
            wrong("treats time as decimal", 100 * hours + minutes, "counted a hundred minutes for each hour"),
            wrong("adds unlike units", hours + minutes, "added the hours to the minutes"),
        ),
        steps=(f"{hours} × 60 = {60 * hours}", f"{60 * hours} + {minutes} = {total}"),
        topic="converting time",
        age=10,
    )


def add_fractions(rng: random.Random) -> Problem:
    top, bottom = proper_fraction(rng, rng.choice((2, 4, 5)))
    other_top, other_bottom = proper_fraction(rng, rng.choice((3, 7, 9)))
    common = bottom * other_bottom
    first = f"{top * other_bottom}/{common}"
    second = f"{other_top * bottom}/{common}"
    total = fraction(top * other_bottom + other_top * bottom, common)
    tops = top + other_top
    return Problem(
        text=f"What is {top}/{bottom} + {other_top}/{other_bottom}?",
        answer=total,
        misconceptions=(
            wrong("adds the denominators", fraction(tops, bottom + other_bottom), "added the tops and the bottoms"),
            wrong(
                "does not scale the numerators",
                fraction(tops, common),
                "found a common bottom and added the tops as they were",
            ),
        ),
        steps=(
            f"{top}/{bottom} = {first}",
            f"{other_top}/{other_bottom} = {second}",
            f"{first} + {second} = {total}",
        ),
        topic="adding fractions",
        age=11,
    )


def multiply_decimals(rng: random.Random) -> Problem:
    first_tenths = 10 * rng.randint(2, 6) + rng.randint(1, 9)
    second_tenths = 10 * rng.randint(2, 4) + rng.randint(1, 9)
    first = decimal(first_tenths, 10)
    second = decimal(second_tenths, 10)
    digits = first_tenths * second_tenths
    product = decimal(digits, 100)
    wholes = (first_tenths // 10) * (second_tenths // 10)
    parts = (first_tenths % 10) * (second_tenths % 10)
    return Problem(
        text=f"Work out {first} × {second}.",
        answer=product,
        misconceptions=(
            wrong("lines up the decimal point", decimal(digits, 10), "kept the point in line, as I do when adding"),
            wrong(
                "multiplies wholes and decimals apart",
                decimal(100 * wholes + parts, 100),
                "multiplied the whole parts and the decimal parts separately",
            ),
        ),
        steps=(f"{first_tenths} × {second_tenths} = {digits}", f"{digits} ÷ 100 = {product}"),
        topic="multiplying decimals",
        age=11,
    )


def sale_price(rng: random.Random) -> Problem:
    name = person(rng)
    item = rng.choice(("jacket", "bike", "guitar", "tent"))
    price = 20 * rng.randint(3, 12)
    percent = rng.choice((10, 15, 20, 25, 30, 40))
    saving = price * percent // 100
    return Problem(
        text=(
            f"{name} wants a {item} that costs ${price}. In a sale, the price is cut by {percent}%. "
            "What is the sale price in dollars?"
        ),
        answer=str(price - saving),
        misconceptions=(
            wrong("gives the discount", saving, "found that percentage of the price"),
            wrong("treats the percentage as an amount", price - percent, "took the percentage off as dollars"),
        ),
        steps=(f"{price} × {percent} ÷ 100 = {saving}", f"{price} - {saving} = {price - saving}"),
        topic="percentage discounts",
        age=11,
    )


def mean_score(rng: random.Random) -> Problem:
    name = person(rng)
    games = rng.choice(("quizzes", "games", "spelling tests"))
    scores = rng.sample(range(6, 30), 4)
    total = sum(scores)
    mean = decimal(total, 4)
    middle_pair = sorted(scores)[1:3]
    return Problem(
        text=(
            f"{name} scores {scores[0]}, {scores[1]}, {scores[2]} and {scores[3]} in some {games}. "
            "What is the mean score?"
        ),
        answer=mean,
        misconceptions=(
            wrong("does not divide the total", total, "added up all the scores"),
            wrong(
                "confuses median with mean",
                decimal(sum(middle_pair), 2),
                "put the scores in order and found the middle",
            ),
        ),
        steps=(f"{scores[0]} + {scores[1]} + {scores[2]} + {scores[3]} = {total}", f"{total} ÷ 4 = {mean}"),
        topic="the mean",
        age=11,
    )


BARE = (long_multiplication, add_decimals, order_of_operations, add_fractions, multiply_decimals)
WORDED = (fence_perimeter, fraction_of_amount, buses_needed, hours_to_minutes, sale_price, mean_score)
