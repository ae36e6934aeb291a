"""Runs the speed benchmarks, and prints Markdown tables. Name parts to run only those."""

import importlib
from typing import Annotated

import typer

# `accuracy`, `faults` and `review_drift` take far longer, and are run by themselves.
PARTS = ("scan", "station", "commands", "review", "sawlog")


def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    if unknown := set(parts or ()) - set(PARTS):
        raise typer.BadParameter(f"{', '.join(sorted(unknown))}: choose from {', '.join(PARTS)}")
    for part in parts or PARTS:
        print(f"\n## {part}\n", flush=True)
        importlib.import_module(f"tools.bench.{part}").main()


typer.run(main)
