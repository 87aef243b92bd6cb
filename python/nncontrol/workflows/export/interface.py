"""The functions that firmware calls, for each role that a law can have.

In their text, $name is the export's name, $law the law's C type, and `s` the instance.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ...binding.block import Block


class Function(NamedTuple):
    doc: str
    result: str
    name: str
    parameters: str
    body: str
    changes_state: bool = True

    @property
    def signature(self) -> str:
        own = f"{'' if self.changes_state else 'const '}${{name}}_t *c"
        parameters = ", ".join(filter(None, [own, self.parameters]))
        return f"{self.result} ${{name}}_{self.name}({parameters})"

    def declaration(self) -> str:
        doc = self.doc.replace("\n", "\n * ")
        return f"/* {doc} */\n{self.signature};\n"

    def definition(self) -> str:
        body = f"$law *const s = nn_instance(c);\n{self.body}".replace("\n", "\n    ")
        return f"{self.signature} {{\n    {body}\n}}\n"


class Interface(NamedTuple):
    counts: dict[str, int]
    functions: list[Function]


def _copy_out(values: str) -> str:
    return f"for (int32_t i = 0; i < ${{NAME}}_OUTPUTS; i++) y[i] = {values}[i];"


def _faults(field: str) -> Function:
    body = f"return (uint32_t)nn_min({field}, NN_R(4e9));"
    return Function("How many samples were refused.", "uint32_t", "faults", "", body, False)


_STEP = Function(
    "Takes the setpoint and the measurement, and gives the output. Call it every ${NAME}_DT.\n"
    "A sample that is not finite changes nothing: the last output is given again.",
    "$real",
    "step",
    "$real r, $real y",
    "return ${name}_step_with(c, r, y, ${law}_port(s)->dt, 0);",
)
_STEP_WITH = Function(
    "The same with the measured time since the last sample, and a term added inside the limits.",
    "$real",
    "step_with",
    "$real r, $real y, $real dt, $real feedforward",
    "const nn_sample in = {r, y, dt, feedforward, {NULL, 0}, {NULL, 0}, 0};\n"
    "return ${law}_step_with(s, in);",
)
_STEP_VALUES = Function(
    "The same with 1 to ${NAME}_REFERENCES values of r and 1 to ${NAME}_MEASUREMENTS of y:\n"
    "a preview or derivatives, as in Python. Any other count is a refused sample.",
    "$real",
    "step_values",
    "const $real *r, int r_count, const $real *y, int y_count, $real dt, $real feedforward",
    "if (r_count < 1 || r_count > ${NAME}_REFERENCES || y_count < 1 ||\n"
    "    y_count > ${NAME}_MEASUREMENTS)\n"
    "    return nn_port_refuse(${law}_port(s), 0);\n"
    "const nn_extra more_r = {r + 1, r_count - 1}, more_y = {y + 1, y_count - 1};\n"
    "const nn_sample in = {*r, *y, dt, feedforward, more_r, more_y, 0};\n"
    "return ${law}_step_with(s, in);",
)
_TRACK = Function(
    "Reports the value that was really applied, when it was not the last output.",
    "void",
    "track",
    "$real u",
    "${law}_track(s, u);",
)
_FREEZE = Function(
    "While `frozen` is not 0, nothing is learnt. The controller keeps running.",
    "void",
    "freeze",
    "int frozen",
    "${law}_port(s)->learning = NN_R(!frozen);",
)
_RESET = Function(
    "Starts again, as reset() does in Python.", "void", "reset", "", "${law}_reset(s);"
)
_GAINS = Function(
    "Writes kp, ki and kd as they are now.",
    "void",
    "gains",
    "$real gains[3]",
    "for (int i = 0; i < 3; i++) gains[i] = s->loop.gains[i];",
    False,
)
_FORWARD = Function(
    "Writes the ${NAME}_OUTPUTS outputs for the ${NAME}_INPUTS inputs x.",
    "void",
    "forward",
    "const $real *x, $real *y",
    "const nn_real *const out = ${law}_forward(s, x);\n" + _copy_out("out"),
)
_LEARN = Function(
    "Learns from one sample, and gives the cost before that; negative if the sample was refused.",
    "$real",
    "learn",
    "const $real *x, const $real *target",
    "return ${law}_learn(s, x, target);",
)
_ADVANCE_ONE = Function(
    "Applies u for one sample, and gives the next output.",
    "$real",
    "step",
    "$real u",
    "${law}_advance(s, &u);\nreturn *${law}_output(s);",
)
_ADVANCE = Function(
    "Applies the ${NAME}_INPUTS inputs u for a sample, and writes the next ${NAME}_OUTPUTS of y.",
    "void",
    "step",
    "const $real *u, $real *y",
    "${law}_advance(s, u);\n" + _copy_out("${law}_output(s)"),
)
_CORRECT = "Corrects the state by the measurement. Call it before step, to predict from there."
_CORRECT_ONE = Function(_CORRECT, "void", "correct", "$real y", "${law}_correct(s, &y);")
_CORRECT_ALL = Function(_CORRECT, "void", "correct", "const $real *y", "${law}_correct(s, y);")


def interface_of(thing: Block, role: str, source: str) -> Interface:
    """What a law with this role and this C source offers."""
    layout, (inputs, outputs) = thing._checked_layout(), thing._ports
    fields = {field.name for field in layout.fields}
    if role == "CONTROLLER":
        several = inputs > 1 or outputs > 1
        ahead = "\nHere r is the value wanted at the next sample." * bool(
            getattr(thing, "_lead", 0)
        )
        step = _STEP._replace(doc=_STEP.doc + ahead)
        functions = [step, _STEP_WITH, *[_STEP_VALUES] * several, _TRACK, _FREEZE, _RESET]
        functions += [_GAINS] * ("loop.gains" in fields) + [_faults("${law}_port(s)->faults")]
        return Interface(
            {"REFERENCES": inputs, "MEASUREMENTS": outputs} if several else {}, functions
        )

    if role == "NETWORK":
        functions = [_FORWARD, _LEARN]
    else:
        functions = [_ADVANCE_ONE if inputs == outputs == 1 else _ADVANCE]
        if f"nn_{layout.name}_correct(" in source:
            functions.append(_CORRECT_ONE if outputs == 1 else _CORRECT_ALL)
    functions += [_RESET] * (f"nn_{layout.name}_reset(nn_{layout.name} *s)" in source)
    if any(name.rpartition(".")[2] == "faults" for name in fields):
        functions.append(_faults(f"s->{layout.field('faults').name}"))
    return Interface({"INPUTS": inputs, "OUTPUTS": outputs}, functions)
