"""Quadratics, probability, logarithms, series and calculus."""

import random
from math import comb, factorial, perm

from tutorlens.simulation.problems import Problem
from tutorlens.simulation.templates.helpers import (
    decimal,
    fraction,
    person,
    proper_fraction,
    signed,
    wrong,
)


def larger_root(rng: random.Random) -> Problem:
    smaller = rng.randint(2, 5)
    larger = smaller + rng.randint(2, 7)
    factors = f"(x - {smaller})(x - {larger})"
    return Problem(
        text=f"What is the larger solution of x^2 - {smaller + larger}x + {smaller * larger} = 0?",
        answer=str(larger),
        misconceptions=(
            wrong(
                "reads roots with the signs in the brackets",
                -smaller,
                "read the solutions straight from the brackets, signs and all",
            ),
            wrong("does not halve in the formula", 2 * larger, "used the formula without dividing at the end"),
        ),
        steps=(f"{factors} = 0", f"x = {larger}"),
        topic="quadratic equations",
        age=15,
    )


def price_before_rise(rng: random.Random) -> Problem:
    name = person(rng)
    bill = rng.choice(("rent", "rail pass", "insurance", "club fee"))
    percent = rng.choice((10, 20, 25, 30))
    before = 20 * rng.randint(6, 30)
    after = before * (100 + percent) // 100
    multiplier = decimal(100 + percent, 100)
    return Problem(
        text=(
            f"After a rise of {percent}%, {name}'s {bill} costs ${after}. How many dollars did it cost before the rise?"
        ),
        answer=str(before),
        misconceptions=(
            wrong(
                "takes the percentage of the new amount",
                decimal(after * (100 - percent), 100),
                "took that percentage off the new price",
            ),
            wrong("treats the percentage as an amount", after - percent, "took the percentage off as dollars"),
        ),
        steps=(f"1 + {percent}/100 = {multiplier}", f"{after} ÷ {multiplier} = {before}"),
        topic="reverse percentages",
        age=15,
    )


def both_red(rng: random.Random) -> Problem:
    name = person(rng)
    things = rng.choice(("counters", "marbles", "socks", "beads"))
    red = rng.randint(3, 7)
    green = rng.randint(3, 8)
    total = red + green
    chance = fraction(red * (red - 1), total * (total - 1))
    return Problem(
        text=(
            f"A bag holds {red} red and {green} green {things}. {name} takes two at random without replacement. "
            "What is the probability that both are red?"
        ),
        answer=chance,
        misconceptions=(
            wrong("assumes replacement", fraction(red**2, total**2), "used the same chance for both picks"),
            wrong(
                "does not reduce the total",
                fraction(red * (red - 1), total**2),
                "took away a red but kept the total the same",
            ),
        ),
        steps=(f"{red} + {green} = {total}", f"({red}/{total}) × ({red - 1}/{total - 1}) = {chance}"),
        topic="dependent events",
        age=15,
    )


def fractional_index(rng: random.Random) -> Problem:
    root = rng.randint(2, 6)
    power, degree = rng.choice(((3, 2), (2, 3), (4, 3)))
    base = root**degree
    result = root**power
    return Problem(
        text=f"Work out {base}^({power}/{degree}).",
        answer=str(result),
        misconceptions=(
            wrong("multiplies by the index", fraction(base * power, degree), "multiplied the number by the fraction"),
            wrong("takes only the root", root, "took the root that the bottom of the fraction gives"),
        ),
        steps=(f"{base}^(1/{degree}) = {root}", f"{root}^{power} = {result}"),
        topic="fractional indices",
        age=16,
    )


def compound_interest(rng: random.Random) -> Problem:
    name = person(rng)
    deposit = 100 * rng.randint(4, 30)
    percent = rng.choice((10, 20))
    years = rng.randint(2, 3)
    multiplier = decimal(100 + percent, 100)
    balance = decimal(deposit * (100 + percent) ** years, 100**years)
    interest = deposit * percent // 100
    return Problem(
        text=(
            f"{name} invests ${deposit} at {percent}% compound interest a year. "
            f"How many dollars is the investment worth after {years} years?"
        ),
        answer=balance,
        misconceptions=(
            wrong("uses simple interest", deposit + years * interest, "added the same interest every year"),
            wrong("applies the interest once", deposit + interest, "added the percentage on to the starting amount"),
        ),
        steps=(f"1 + {percent}/100 = {multiplier}", f"{deposit} × {multiplier}^{years} = {balance}"),
        topic="compound interest",
        age=16,
    )


def choose_a_team(rng: random.Random) -> Problem:
    name = person(rng)
    people = rng.choice(("players", "singers", "volunteers", "debaters"))
    pool = rng.randint(6, 12)
    chosen = rng.randint(3, 4)
    ordered = perm(pool, chosen)
    teams = comb(pool, chosen)
    falling = " × ".join(str(pool - place) for place in range(chosen))
    return Problem(
        text=f"{name} must choose a team of {chosen} from {pool} {people}. How many different teams are possible?",
        answer=str(teams),
        misconceptions=(
            wrong("counts orders as different", ordered, "multiplied the choices left for each place"),
            wrong(
                "multiplies the numbers given", pool * chosen, "multiplied the number of people by the size of the team"
            ),
        ),
        steps=(f"{falling} = {ordered}", f"{ordered} ÷ {factorial(chosen)} = {teams}"),
        topic="counting combinations",
        age=16,
    )


def solve_logarithm(rng: random.Random) -> Problem:
    base = rng.randint(2, 5)
    power = rng.randint(3, 4)
    shift = rng.randint(2, 4)
    solution = base**power - shift
    return Problem(
        text=f"Solve log_{base}(x + {shift}) = {power}.",
        answer=str(solution),
        misconceptions=(
            wrong("multiplies base by exponent", base * power - shift, "undid the log by multiplying by the base"),
            wrong("swaps base and exponent", power**base - shift, "raised the right side to the power of the base"),
        ),
        steps=(f"x + {shift} = {base}^{power}", f"{base**power} - {shift} = {solution}"),
        topic="logarithmic equations",
        age=17,
    )


def differentiate_quadratic(rng: random.Random) -> Problem:
    square = rng.randint(2, 9)
    slope = rng.choice((-1, 1)) * rng.randint(2, 9)
    constant = rng.randint(10, 15)
    derivative = f"{2 * square}x {signed(slope)}"
    return Problem(
        text=f"Differentiate y = {square}x^2 {signed(slope)}x + {constant} with respect to x.",
        answer=derivative,
        misconceptions=(
            wrong(
                "does not multiply by the power",
                f"{square}x {signed(slope)}",
                "lowered each power and left the numbers in front alone",
            ),
            wrong(
                "keeps the constant",
                f"{2 * square}x {signed(slope + constant)}",
                "kept the number on the end and added it in",
            ),
        ),
        steps=(f"2 × {square} = {2 * square}", f"dy/dx = {derivative}"),
        topic="differentiating polynomials",
        age=17,
    )


def seats_in_rows(rng: random.Random) -> Problem:
    venue = rng.choice(("theatre", "lecture hall", "concert hall", "cinema"))
    rows = rng.randint(9, 20)
    first = rng.randint(12, 30)
    extra = rng.randint(2, 4)
    last = first + (rows - 1) * extra
    total = rows * (first + last) // 2
    return Problem(
        text=(
            f"A {venue} has {rows} rows of seats. "
            f"The front row has {first} seats, and each row has {extra} more than the row before. "
            "How many seats are there in all?"
        ),
        answer=str(total),
        misconceptions=(
            wrong("gives the last term", last, "used the formula for the last row"),
            wrong(
                "adds a difference too many",
                total + rows * extra // 2,
                "added the difference once for every row to get the last row",
            ),
        ),
        steps=(f"{first} + {rows - 1} × {extra} = {last}", f"{rows} × ({first} + {last}) ÷ 2 = {total}"),
        topic="arithmetic series",
        age=17,
    )


def definite_integral(rng: random.Random) -> Problem:
    scale = rng.randint(1, 4)
    lower = rng.randint(1, 3)
    upper = lower + rng.randint(1, 3)
    at_upper = scale * upper**3
    at_lower = scale * lower**3
    area = at_upper - at_lower
    return Problem(
        text=f"What is the integral of {3 * scale}x^2 from x = {lower} to x = {upper}?",
        answer=str(area),
        misconceptions=(
            wrong("does not divide by the new power", 3 * area, "raised the power and put the limits in"),
            wrong(
                "differentiates instead", 6 * scale * (upper - lower), "brought the power down and put the limits in"
            ),
        ),
        steps=(
            f"{scale} × {upper}^3 = {at_upper}",
            f"{scale} × {lower}^3 = {at_lower}",
            f"{at_upper} - {at_lower} = {area}",
        ),
        topic="definite integrals",
        age=18,
    )


def sum_to_infinity(rng: random.Random) -> Problem:
    top, bottom = proper_fraction(rng, rng.randint(3, 5))
    scale = (bottom - top) * rng.randint(1, 4)
    first = scale * bottom**2
    second = scale * bottom * top
    third = scale * top**2
    total = first * bottom // (bottom - top)
    return Problem(
        text=f"A geometric series begins with the terms {first}, {second} and {third}. What is its sum to infinity?",
        answer=str(total),
        misconceptions=(
            wrong("adds only the terms shown", first + second + third, "added up the terms I was given"),
            wrong(
                "adds the ratio in the formula",
                fraction(first * bottom, bottom + top),
                "divided the first term by one plus the ratio",
            ),
        ),
        steps=(f"{second} ÷ {first} = {top}/{bottom}", f"{first} ÷ (1 - {top}/{bottom}) = {total}"),
        topic="geometric series",
        age=18,
    )


def velocity_at_time(rng: random.Random) -> Problem:
    name = person(rng)
    vehicle = rng.choice(("drone", "go-kart", "sledge", "model rocket"))
    square = rng.randint(2, 4)
    slope = rng.randint(2, 9)
    time = rng.randint(3, 6)
    velocity = 2 * square * time + slope
    return Problem(
        text=(
            f"After t seconds, {name}'s {vehicle} has travelled {square}t^2 + {slope}t metres. "
            f"What is its speed in metres per second after {time} seconds?"
        ),
        answer=str(velocity),
        misconceptions=(
            wrong(
                "substitutes without differentiating",
                square * time**2 + slope * time,
                "put the time straight into the formula",
            ),
            wrong("gives the average speed", square * time + slope, "divided the distance by the time"),
        ),
        steps=(f"v = {2 * square}t + {slope}", f"{2 * square} × {time} + {slope} = {velocity}"),
        topic="rates of change",
        age=18,
    )


BARE = (larger_root, fractional_index, solve_logarithm, differentiate_quadratic, definite_integral, sum_to_infinity)
WORDED = (price_before_rise, both_red, compound_interest, choose_a_team, seats_in_rows, velocity_at_time)
