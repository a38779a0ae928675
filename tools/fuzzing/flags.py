"""Command lines that are valid, and between them reach every output."""

from random import Random

from .mutations import chance

FORMATS = ["full", "concise", "json", "github", "sarif"]
VERSIONS = ["1.2", "2.2", "2.4", "2.10", "2.15", "3.0", "3", "3"]
ACTIONS = [[], [], [], [], ["--fix"], ["--fix", "--unsafe-fixes"], ["--diff"], ["--statistics"], ["--verbose"]]


def output(draw: Random) -> list[str]:
    return ["--output-format", draw.choice(FORMATS)]


def version(draw: Random) -> list[str]:
    backend = ["--backend", draw.choice(["jax", "torch"])] * chance(draw, 0.15)
    return ["--keras-version", draw.choice(VERSIONS), *backend]


def lint(draw: Random, odds_of_version: float = 0.8) -> list[str]:
    if chance(draw, 0.15):
        return [*output(draw), "--migrate", *["--diff"] * chance(draw, 0.3)]
    return [*output(draw), *draw.choice(ACTIONS), *version(draw) * chance(draw, odds_of_version)]
