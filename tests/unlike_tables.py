"""Tables that are unlike the book's own. What a chapter says must be true of each."""

import numpy as np
import pandas as pd


def tiny(rng):
    table = pd.DataFrame(rng.normal(size=(30, 3)), columns=["width", "depth", "age"])
    table["kind"] = rng.choice(["oak", "ash"], 30)
    return table.assign(y=11.5 + 2 * table.width + table.depth + rng.normal(size=30))


def wide(rng):
    table = pd.DataFrame(rng.normal(size=(80, 120))).add_prefix("gene")
    return table.assign(y=table.gene0 - table.gene1 + 0.5 * table.gene2 + rng.normal(size=80))


def grouped(rng):
    patient = np.repeat(np.arange(40), 8)
    traits = rng.normal(size=(40, 4))[patient]
    table = pd.DataFrame(traits, columns=["height", "weight", "age", "income"]).assign(patient_id=patient)
    table["dose"] = rng.normal(size=320)
    table["ward"] = rng.choice(["east", "west", "north"], 320)
    return table.assign(y=table.dose + 0.5 * table.age + 2 * rng.normal(size=40)[patient] + rng.normal(size=320))


def noise(rng):
    return pd.DataFrame(rng.normal(size=(400, 11)), columns=[*"abcdefghij", "y"])


def series(rng):
    table = pd.DataFrame(rng.normal(size=(300, 4)), columns=["price", "rain", "heat", "adverts"])
    table["date"] = pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d")
    return table.assign(y=50 - 2 * table.price + table.heat + rng.normal(size=300).cumsum())


TABLES = {make.__name__: make for make in (tiny, wide, grouped, noise, series)}


def write(name, folder):
    """Save a table, and return the parameters of a book about it."""
    path = folder / f"{name}.csv"
    TABLES[name](np.random.default_rng(0)).round(3).to_csv(path, index=False)
    return {"data": str(path), "target": "y"}
