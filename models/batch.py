"""Judges many files at once, on all the processor's cores."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from models.bundle.file import Bundle
from models.forks import forked_map
from models.judge import Judge
from models.judging.judgement import Judgement
from models.parallel import with_progress


def judge_files(bundle: Bundle, files: Sequence[Path], show_progress: bool = True) -> Iterator[Judgement]:
    """In order. Raises `BundleError` before the first if the bundle fails its self-test."""
    judgements = forked_map(Judge(bundle).judge_file, files)
    if not show_progress:
        return judgements
    first = list(islice(judgements, 1))  # the workers are forked before the bar starts its thread
    return with_progress(chain(first, judgements), len(files), "Judging scans")
