"""Every reason for a verdict or a fault. PLCs know them by number and journals by name: change neither."""

from enum import Enum


class Reason(Enum):
    APPROVED = 1, "The core is fit for reuse", "None needed."

    # 10 to 19: the core is bad
    WORN = 10, "The chuck marks are too severe", "Discard the core."
    UNFAMILIAR_SURFACE = (
        11,
        "The surface is unlike any approved in training",
        "Discard the core. If sound cores get this often, label them and train again.",
    )
    CONDEMNED_BEFORE = 12, "The same surface was just condemned", "Discard the core."
    CHECK_PIECE = 13, "The core is the check piece", "Put it back in its place: it is never approved."

    # 20 to 29: the file
    FILE_CUT = 20, "The file is cut short", "Check the sensor's network cable and the free disk space."
    FILE_ZERO_FILLED = (
        21,
        "Part of the file is zeros",
        "A write was interrupted. Check the disk or share that holds the scans.",
    )
    FILE_CORRUPT = 22, "The file fails its checksums", "Check the network and the disk that hold the scans."
    FILE_UNTAGGED = (
        23,
        "The file lacks a valid scale tag",
        "Use the sensor's own file: an image editor drops the tags.",
    )
    NOT_A_SCAN = 24, "The file is not a TriSpector scan", "Keep other pictures away from the scans."
    FILE_TOO_LARGE = 25, "The file is larger than any scan", "Keep other pictures away from the scans."
    FILE_UNREADABLE = 26, "The file cannot be read", "Check its permissions, and the disk that holds it."
    WRONG_GEOMETRY = (
        27,
        "The scan's size or scale is not the bundle's",
        "Select the sensor job that the bundle was trained with, or train for this one.",
    )

    # 30 to 39: the capture
    NO_CORE = 30, "No core is in view", "Check that the core is in place before it turns."
    TURN_INCOMPLETE = (
        31,
        "The scan does not cover a whole turn",
        "Check that the core turns fully, and that the encoder wheel does not slip.",
    )
    TURN_STALLED = 32, "The core stood still during the scan", "Check the drive roller and the encoder."
    DIRTY_WINDOW = 33, "Too much of the surface is missing or dim", "Clean the sensor's window."
    OUT_OF_RANGE = (
        34,
        "The surface leaves the measuring range",
        "Move the sensor so that the surface lies well inside its range.",
    )
    NO_MARKS = (
        35,
        "No chuck marks are in view",
        "Check that the sensor sees the chuck's track. If unused cores come here, train with some.",
    )

    # 40 to 59: which core a scan belongs to
    NO_SCAN = 40, "No scan came in time", "Check the sensor's trigger, and that it logs all images."
    UPLOAD_STALLED = 41, "A scan began to arrive but never finished", "Check the sensor's network cable."
    SCAN_TOO_EARLY = (
        42,
        "A scan came before the turn could have ended",
        "Check that only the PLC starts the sensor, and that capture.min_scan_s is below a turn's time.",
    )
    DUPLICATE_SCAN = 43, "This scan is a duplicate of one seen before", "Scan the core again."
    NOT_ALONE = 44, "Several scans came at once", "Check that one turn gives one image."
    UNEXPECTED_SCAN = (
        45,
        "A scan came that was not asked for",
        "Check that only the PLC starts the sensor, and that nothing else writes to the inbox.",
    )
    OLD_FILE = 46, "The file came while the station could not answer", "None needed: it is only recorded."
    UNEXPECTED_ECHO = (
        47,
        "The PLC echoed a token that the station was not waiting for",
        "Normal after a restart. Otherwise, check the PLC's program.",
    )
    CLOSED_EARLY = (
        48,
        "The PLC closed the request before its verdict",
        "Check that the PLC's deadline is longer than capture.scan_timeout_s.",
    )
    RESTARTED = 49, "The station stopped with a scan owed", "None needed: it settles by itself."
    TRIGGER_FAILED = (
        50,
        "The sensor did not take the trigger",
        "Check the sensor's cable and the [sensor] settings with `coregate doctor`.",
    )

    # 60 and up: the station
    NO_BUNDLE = 60, "No bundle is installed", "Train one, then run `coregate bundle install`."
    UNKNOWN_RECIPE = (
        61,
        "No bundle is installed for this recipe",
        "Run `coregate bundle install --recipe N`, or check the recipe that the PLC sends.",
    )
    BUNDLE_DAMAGED = 62, "The installed bundle cannot be loaded", "Install it again, or roll back."
    MODEL_FAULT = 63, "The model gave no usable score", "Send `coregate doctor --support` to the maintainers."
    PLC_LINK_LOST = 64, "The PLC does not answer", "Check the PLC, its cable and the [plc] settings."
    NO_INBOX = 65, "The inbox cannot be read", "Restore the folder or share that capture.inbox names."
    JOURNAL_FAILED = 66, "The journal cannot be written", "Free some disk space, or replace the disk."
    FTP_FAILED = 67, "The FTP server cannot run", "Check the [ftp] address, and that its port is free."
    STATION_STALLED = 68, "The station was held up", "Check the PC's load, its disk and any network share."
    STOPPED = 69, "The station was stopped", "Start it again."
    INTERNAL_ERROR = 70, "An unforeseen error", "Send `coregate doctor --support` to the maintainers."
    CHECK_FAILED = (
        71,
        "The check piece measured out of tolerance",
        "Clean the sensor's window, check its bracket, and scan the check piece again.",
    )
    FOREIGN_REGISTERS = (
        72,
        "The station's registers hold another program's data",
        "Check plc.base. If it is right, set offsets 8 to 23 to zero in the PLC.",
    )
    READING_OLD_FILES = (
        73,
        "The files that were already in the inbox are being read",
        "None needed: it takes about a minute for 10,000 scans, and only once.",
    )

    def __init__(self, number: int, text: str, remedy: str) -> None:
        self.number = number
        self.text = text
        self.remedy = remedy

    @property
    def key(self) -> str:
        """The name in JSON, in the journal and on the command line."""
        return self.name.lower()

    @property
    def condemns(self) -> bool:
        """Whether it says that the core is bad, as against that it could not be judged."""
        return 10 <= self.number < 20

    @property
    def blames_the_scan(self) -> bool:
        """Whether the file or the capture failed, so that it says nothing about the core."""
        return 20 <= self.number < 40

    @property
    def doubts_whose_scan(self) -> bool:
        """Whether the scan, if one came, may show another core."""
        return 40 <= self.number < 60

    @classmethod
    def from_key(cls, key: str) -> Reason | None:
        """None for a reason that a later release wrote."""
        return cls.__members__.get(key.upper())


class Refusal(Exception):
    """A scan, or the station, cannot go on towards approval. `detail` gives the particulars."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail or reason.text

    def __str__(self) -> str:
        return self.detail
