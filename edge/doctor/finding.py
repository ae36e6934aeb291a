"""What one check has to say."""

from dataclasses import dataclass
from enum import StrEnum

from edge.station.status import Fault


class Grade(StrEnum):
    OK = "ok"
    UNUSED = "unused"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    grade: Grade
    text: str
    remedy: str = ""  # or the text ends with it, as a UserError's does

    @classmethod
    def of(cls, fault: Fault) -> Finding:
        return cls(Grade.FAILED, fault.detail, fault.remedy)


@dataclass(frozen=True)
class Line:
    check: str
    finding: Finding

    def __str__(self) -> str:
        grade, remedy = self.finding.grade, self.finding.remedy
        shown = grade if grade in (Grade.OK, Grade.UNUSED) else grade.upper()
        return f"{shown:8} {self.check:9} {self.finding.text}" + (f"\n{'':19}{remedy}" if remedy else "")
