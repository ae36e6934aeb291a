"""Judges many files at once, on all the processor's cores."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from models.bundle.file import Bundle, parse_bundle
from models.judge import Judge
from models.judging.judgement import Judgement
from models.parallel import MANY_FILES, parallel_map, with_progress

_FILES_PER_TASK = 20


def judge_files(bundle: Bundle, files: Sequence[Path], show_progress: bool = True) -> Iterator[Judgement]:
    """In order. Raises `BundleError` before the first if the bundle fails its self-test."""
    judge = Judge(bundle)
    if len(files) < MANY_FILES:
        judgements = parallel_map(judge.judge_file, files, "", quiet=True)
    else:
        tasks = [files[n : n + _FILES_PER_TASK] for n in range(0, len(files), _FILES_PER_TASK)]
        work = partial(_judge_in_worker, bundle.data)
        judgements = chain.from_iterable(parallel_map(work, tasks, "", "processes", quiet=True))
    return with_progress(judgements, len(files), "Judging scans") if show_progress else judgements


def _judge_in_worker(bundle_data: bytes, files: Sequence[Path]) -> list[Judgement]:
    return [_judge_of(bundle_data).judge_file(file) for file in files]


@lru_cache(maxsize=1)
def _judge_of(bundle_data: bytes) -> Judge:
    return Judge(parse_bundle(bundle_data))
