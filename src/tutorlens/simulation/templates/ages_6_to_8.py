"""Counting, place value and the first times tables."""

import random

from tutorlens.simulation.problems import Problem
from tutorlens.simulation.templates.helpers import (
    NAMES,
    THINGS,
    person,
    wrong,
)


def add_within_twenty(rng: random.Random) -> Problem:
    first = rng.randint(6, 9)
    second = rng.randint(3, 5)
    total = first + second
    return Problem(
        text=f"What is {first} + {second}?",
        answer=str(total),
        misconceptions=(
            wrong(
                "counts on from the first number itself", total - 1, "said the first number as I started counting on"
            ),
            wrong("subtracts instead of adding", first - second, "took the second number away"),
        ),
        steps=(f"{first} + {second} = {total}",),
        topic="adding within twenty",
        age=6,
    )


def missing_addend(rng: random.Random) -> Problem:
    known = rng.randint(3, 9)
    missing = rng.randint(4, 9)
    total = known + missing
    return Problem(
        text=f"What number do you add to {known} to make {total}?",
        answer=str(missing),
        misconceptions=(
            wrong("adds the numbers shown", known + total, "added the numbers I could see"),
            wrong("counts the starting number", missing + 1, "counted up and included the number I started on"),
        ),
        steps=(f"{total} - {known} = {missing}",),
        topic="missing numbers",
        age=6,
    )


def giving_away(rng: random.Random) -> Problem:
    name = person(rng)
    things = rng.choice(THINGS)
    start = rng.randint(12, 20)
    given = rng.randint(3, 8)
    left = start - given
    return Problem(
        text=(
            f"{name} has {start} {things} and gives {given} of them to a friend. "
            f"How many {things} does {name} have left?"
        ),
        answer=str(left),
        misconceptions=(
            wrong("adds instead of subtracting", start + given, "put the numbers together"),
            wrong(
                "counts back from the first number itself", left + 1, "said the first number as I started counting back"
            ),
        ),
        steps=(f"{start} - {given} = {left}",),
        topic="taking away",
        age=6,
    )


def add_with_carrying(rng: random.Random) -> Problem:
    first = 10 * rng.randint(1, 4) + rng.randint(5, 9)
    second = 10 * rng.randint(1, 4) + rng.randint(6, 9)
    tens = first // 10 + second // 10
    ones = first % 10 + second % 10
    total = first + second
    return Problem(
        text=f"Work out {first} + {second}.",
        answer=str(total),
        misconceptions=(
            wrong("drops the carry", total - 10, "added each column and carried nothing"),
            wrong(
                "writes column totals side by side", f"{tens}{ones}", "wrote each column's whole total underneath it"
            ),
        ),
        steps=(f"{first % 10} + {second % 10} = {ones}", f"{10 * tens} + {ones} = {total}"),
        topic="column addition",
        age=7,
    )


def how_many_more(rng: random.Random) -> Problem:
    name, friend = rng.sample(NAMES, 2)
    things = rng.choice(THINGS)
    larger = 10 * rng.randint(5, 9) + rng.randint(1, 4)
    smaller = 10 * rng.randint(1, 3) + rng.randint(5, 9)
    gap = larger - smaller
    column_gaps = 10 * (larger // 10 - smaller // 10) + smaller % 10 - larger % 10
    return Problem(
        text=(
            f"{name} has {larger} {things} and {friend} has {smaller}. "
            f"How many more {things} does {name} have than {friend}?"
        ),
        answer=str(gap),
        misconceptions=(
            wrong("adds on seeing the word more", larger + smaller, "added because the question says more"),
            wrong(
                "takes the smaller digit from the larger",
                column_gaps,
                "took the smaller digit from the bigger in each column",
            ),
        ),
        steps=(f"{larger} - {smaller} = {gap}",),
        topic="finding the difference",
        age=7,
    )


def equal_groups(rng: random.Random) -> Problem:
    name = person(rng)
    things = rng.choice(THINGS)
    bags = rng.randint(3, 9)
    each = rng.choice((2, 5, 10))
    total = bags * each
    return Problem(
        text=f"{name} has {bags} bags with {each} {things} in each bag. How many {things} is that altogether?",
        answer=str(total),
        misconceptions=(
            wrong("adds instead of multiplying", bags + each, "added because the question says altogether"),
            wrong("skip counts a group short", total - each, "counted up in jumps and stopped before the last bag"),
        ),
        steps=(f"{bags} × {each} = {total}",),
        topic="equal groups",
        age=7,
    )


def times_table(rng: random.Random) -> Problem:
    first = rng.randint(4, 9)
    second = rng.randint(6, 9)
    product = first * second
    return Problem(
        text=f"What is {first} × {second}?",
        answer=str(product),
        misconceptions=(
            wrong("adds instead of multiplying", first + second, "added the numbers"),
            wrong("recalls a neighbouring fact", product - first, "went up the times table and stopped a jump early"),
        ),
        steps=(f"{first} × {second} = {product}",),
        topic="times tables",
        age=8,
    )


def subtract_with_borrowing(rng: random.Random) -> Problem:
    larger = 100 * rng.randint(5, 9) + 10 * rng.randint(5, 9) + rng.randint(0, 4)
    smaller = 100 * rng.randint(1, 4) + 10 * rng.randint(1, 4) + rng.randint(5, 9)
    ones = smaller % 10
    gap = larger - smaller
    column_gaps = 10 * (larger // 10 - smaller // 10) + ones - larger % 10
    return Problem(
        text=f"Work out {larger} - {smaller}.",
        answer=str(gap),
        misconceptions=(
            wrong(
                "takes the smaller digit from the larger",
                column_gaps,
                "took the smaller digit from the bigger in each column",
            ),
            wrong(
                "borrows without reducing the tens", gap + 10, "borrowed for the ones and left the tens as they were"
            ),
        ),
        steps=(f"{larger} - {smaller - ones} = {gap + ones}", f"{gap + ones} - {ones} = {gap}"),
        topic="column subtraction",
        age=8,
    )


def sharing_equally(rng: random.Random) -> Problem:
    name = person(rng)
    things = rng.choice(THINGS)
    friends = rng.randint(3, 8)
    each = rng.randint(4, 9)
    total = friends * each
    return Problem(
        text=f"{name} shares {total} {things} equally among {friends} friends. How many {things} does each friend get?",
        answer=str(each),
        misconceptions=(
            wrong("subtracts instead of dividing", total - friends, "took away the number of friends"),
            wrong("multiplies instead of dividing", total * friends, "multiplied because the question says each"),
        ),
        steps=(f"{total} ÷ {friends} = {each}",),
        topic="sharing equally",
        age=8,
    )


def change_from_shopping(rng: random.Random) -> Problem:
    name = person(rng)
    things = rng.choice(THINGS)
    count = rng.randint(3, 5)
    price = rng.randint(4, 9)
    paid = rng.choice((50, 100))
    cost = count * price
    change = paid - cost
    return Problem(
        text=(
            f"{name} buys {count} {things} for {price} cents each and pays with {paid} cents. "
            f"How many cents does {name} get in change?"
        ),
        answer=str(change),
        misconceptions=(
            wrong("stops after the first step", cost, "worked out what they cost altogether"),
            wrong("pays for a single item", paid - price, "took the price away from the money"),
        ),
        steps=(f"{count} × {price} = {cost}", f"{paid} - {cost} = {change}"),
        topic="money and change",
        age=8,
    )


BARE = (add_within_twenty, missing_addend, add_with_carrying, times_table, subtract_with_borrowing)
WORDED = (giving_away, how_many_more, equal_groups, sharing_equally, change_from_shopping)
