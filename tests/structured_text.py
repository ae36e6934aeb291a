"""Executes CoreGate.st as it is shipped. It knows BOOL, three integer types and IF, and fails on all else."""

import operator
from dataclasses import asdict
from functools import cache
from importlib.resources import files

import tree_sitter

from firmware_bridge.registers import PlcBlock
from tests.programs import missing
from tools.soft_plc.block import Outputs

SOURCE = files("firmware_bridge").joinpath("CoreGate.st").read_text()

_MAXIMA = {"BOOL": True, "UINT": 2**16 - 1, "UDINT": 2**32 - 1, "DINT": 2**31 - 1}
_INPUTS = "cycle_ms", "start", "turn_done", "existing_ok", "proof_off"
_OUTPUTS = "alive", "turn", "done", "reuse", "answer", "in_step", "surface_alarm"
_ON_BOOLS = {"AND": operator.and_, "OR": operator.or_}
_ON_NUMBERS = {
    "+": operator.add,
    "-": operator.sub,
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    ">=": operator.ge,
}


class FunctionBlock:
    """As strict as a compiler about names and types, and stricter about overflow."""

    def __init__(self, source):
        self._maxima, self._writable, self.values = {}, set(), {}
        block = _parse(source)
        for section in block.named_children:
            for declaration in section.named_children:
                if declaration.type == "variable_declaration":
                    fixed = section.type == "var_input" or section.text.startswith(b"VAR CONSTANT")
                    self._declare(declaration, fixed)
        self._body = self._statements(block.children_by_field_name("body"))

    def call(self, **inputs):
        for name, value in inputs.items():
            self._store(name, value)
        self._body()

    def _declare(self, declaration, fixed):
        name = _text(declaration, "names").lower()
        assert name not in self.values, f"{name} is declared twice: letter case does not count"
        maximum = self._maxima[name] = _MAXIMA[_text(declaration, "type")]
        initial = declaration.child_by_field_name("initial_value")
        self._store(name, self._expression(initial)[0]() if initial else type(maximum)())
        if not fixed:
            self._writable.add(name)

    def _store(self, name, value):
        maximum = self._maxima[name]
        assert isinstance(value, bool) == isinstance(maximum, bool) and 0 <= value <= maximum, (name, value)
        self.values[name] = value

    def _statements(self, nodes):
        steps = [self._statement(node) for node in nodes if node.type not in ("comment", "empty_statement")]
        return lambda: [step() for step in steps]

    def _statement(self, node):
        if node.type == "assignment_statement":
            name = _text(node, "left").lower()
            assert name in self._writable, f"{name} cannot be assigned"
            value = self._typed(node, "right", self._maxima[name] is True)
            return lambda: self._store(name, value())
        assert node.type == "if_statement", node.type
        clauses = [child for child in node.children if child.type in ("elsif_clause", "else_clause")]
        branches = [self._branch(node, "consequence"), *(self._branch(clause, "body") for clause in clauses)]
        return lambda: next((body for condition, body in branches if condition()), list)()

    def _branch(self, node, body):
        condition = (lambda: True) if node.type == "else_clause" else self._typed(node, "condition", True)
        return condition, self._statements(node.children_by_field_name(body))

    def _typed(self, node, field, boolean):
        value, is_boolean = self._expression(node.child_by_field_name(field))
        assert is_boolean == boolean, f"BOOL and number are mixed in {node.text}"
        return value

    def _expression(self, node):
        """A function that gives its value, and whether that is a BOOL."""
        text = node.text.decode()
        match node.type:
            case "identifier":
                name = text.lower()
                return lambda: self.values[name], self._maxima[name] is True
            case "boolean_literal":
                return lambda: text == "TRUE", True
            case "integer_literal":
                base, _, digits = text.rpartition("#")
                number = int(digits, int(base or 10))
                return lambda: number, False
            case "parenthesized_expression":
                return self._expression(node.named_children[0])
            case "unary_expression" if _text(node, "operator") == "NOT":
                operand = self._typed(node, "operand", True)
                return lambda: not operand(), True
        sign = _text(node, "operator")
        left, right = (self._typed(node, side, sign in _ON_BOOLS) for side in ("left", "right"))
        apply = (_ON_BOOLS | _ON_NUMBERS)[sign]
        return lambda: _unsigned(apply(left(), right())), sign not in ("+", "-")


class ShippedBlock:
    """CoreGate.st, wired up as the soft PLC's program."""

    def __init__(self, folder_mode, timers, source=SOURCE):
        self.block = FunctionBlock(source)
        self._settings = {"folder_mode": folder_mode, **asdict(timers)}
        self.first_cycle = True

    def cycle(self, inputs):
        values = self.block.values
        self.block.call(
            **self._settings,
            **{name: int(word) for name, word in vars(inputs.station).items() if name in values},
            **{f"in_{name}": getattr(inputs, name) for name in ("recipe", "core_id", "position")},
            **{name: getattr(inputs, name) for name in _INPUTS},
            first_cycle=self.first_cycle,
        )
        self.first_cycle = False
        registers = PlcBlock(**{name: values[name] for name in PlcBlock.OFFSETS})
        return Outputs(registers, *(values[name] for name in _OUTPUTS))


@cache
def _parse(source):
    try:
        import tree_sitter_iec61131_3_st
    except ImportError:
        missing("needs the Structured Text parser: install gcc, then pip install -e '.[st]'")
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_iec61131_3_st.language()))
    root = parser.parse(source.encode("ascii")).root_node
    assert not root.has_error, "the text is not valid Structured Text"
    (block,) = (node for node in root.named_children if node.type != "comment")
    return block


def _text(node, field):
    return node.child_by_field_name(field).text.decode()


def _unsigned(value):
    assert value >= 0, "an unsigned number would wrap"
    return value
