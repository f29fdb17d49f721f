"""Sixteen-lane vectors for kernels, because LLVM leaves bilinear sampling scalar.

Only generic LLVM vector IR is used, so one code path serves AVX-512, AVX2, SSE and NEON. The
arithmetic operators work on lanes, and a scalar operand stands for a copy of itself in each.
A wide vector, from `memory.load_wide` or `join`, has more lanes, in several registers.
"""

# mypy: allow-untyped-defs
import functools
import operator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from aomtrack.model.layout import LANES

intrinsic: Any = numba.extending.intrinsic  # Its typing context is an argument that callers do not pass.

LARGEST_INT16 = 32767

Lanes = Any
"""Sixteen float32 or int32 values; they exist inside kernels only."""


class LanesType(types.Type):
    def __init__(self, element, count=LANES):
        self.element, self.count = element, count
        # LLVM makes slow work of a vector whose width is no power of two, so that is held in parts.
        whole = count.bit_count() == 1
        self.widths = [count] if whole else [min(LANES, count - at) for at in range(0, count, LANES)]
        super().__init__(f"{element}x{count}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, lanes):
        parts = [vector_of(manager.lookup(lanes.element).get_value_type(), width) for width in lanes.widths]
        super().__init__(manager, lanes, parts[0] if len(parts) == 1 else ir.LiteralStructType(parts))


def split(builder, value):
    return [value] if isinstance(value.type, ir.VectorType) else cgutils.unpack_tuple(builder, value)


def assemble(builder, parts):
    return parts[0] if len(parts) == 1 else cgutils.make_anonymous_struct(builder, parts)


def vector_of(element, count=LANES):
    return ir.VectorType(element, count)


FLOATS, INTEGERS = LanesType(types.float32), LanesType(types.int32)
FLOAT_VECTOR, INTEGER_VECTOR = vector_of(ir.FloatType()), vector_of(ir.IntType(32))
HALVES = vector_of(ir.IntType(16), 2 * LANES)


def spread(context, builder, value, value_type, lanes):
    if isinstance(value_type, LanesType):
        return value
    scalar = context.cast(builder, value, value_type, lanes.element)
    first = builder.insert_element(vector_of(scalar.type)(None), scalar, ir.IntType(32)(0))
    return assemble(builder, [shuffle(builder, first, first, [0] * width) for width in lanes.widths])


def _operands(context, builder, signature, values):
    pairs = zip(values, signature.args, strict=True)
    return [spread(context, builder, value, kind, signature.return_type) for value, kind in pairs]


def call_llvm(builder, name, returns, *values):
    signature = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _define_operator(symbol, on_floats, on_integers):
    @type_callable(symbol)
    def infer(_):
        return lambda left, right: next((kind for kind in (left, right) if isinstance(kind, LanesType)), None)

    @lower_builtin(symbol, LanesType, LanesType)
    @lower_builtin(symbol, LanesType, types.Number)
    @lower_builtin(symbol, types.Number, LanesType)
    def emit(context, builder, signature, values):
        left, right = (split(builder, each) for each in _operands(context, builder, signature, values))
        if signature.return_type.element == types.float32:
            operation = functools.partial(getattr(builder, on_floats), flags=("contract",))
        else:
            operation = getattr(builder, on_integers)
        return assemble(builder, list(map(operation, left, right)))


for _definition in (
    (operator.add, "fadd", "add"),
    (operator.iadd, "fadd", "add"),
    (operator.sub, "fsub", "sub"),
    (operator.mul, "fmul", "mul"),
    (operator.truediv, "fdiv", None),
    (operator.and_, None, "and_"),
    (operator.rshift, None, "lshr"),
):
    _define_operator(*_definition)


@intrinsic
def splat(_, value):
    """`value` in every lane."""
    return FLOATS(value), lambda context, builder, signature, values: _operands(
        context, builder, signature, values
    )[0]


@intrinsic
def lane_numbers(_):
    """0, 1, ..., 15."""
    return FLOATS(), lambda *_: FLOAT_VECTOR([float(lane) for lane in range(LANES)])


def shuffle(builder, first, second, order):
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(list(order)))


@intrinsic
def join(_, parts):
    """A tuple's vectors as one wide vector."""
    lanes = LanesType(parts.dtype.element, LANES * len(parts))
    assert len(lanes.widths) == len(parts)
    return lanes(parts), lambda context, builder, signature, values: assemble(
        builder, cgutils.unpack_tuple(builder, values[0])
    )


@intrinsic
def pair_products(_, left, right):
    """In each lane, the dot product of two pairs of int16.

    LLVM knows this form, and makes one instruction of it where the processor has one.
    """

    def emit(context, builder, signature, values):
        words = vector_of(ir.IntType(32), 2 * LANES)
        factors = (builder.sext(builder.bitcast(each, HALVES), words) for each in values)
        products = builder.mul(*factors)
        return builder.add(*(shuffle(builder, products, products, range(at, 2 * LANES, 2)) for at in (0, 1)))

    return INTEGERS(INTEGERS, INTEGERS), emit


@intrinsic
def to_integers(_, lanes):
    """Round towards zero."""
    return INTEGERS(FLOATS), lambda context, builder, signature, values: builder.fptosi(
        values[0], INTEGER_VECTOR
    )


@intrinsic
def to_floats(_, lanes):
    """Integer lanes as floats."""
    return FLOATS(INTEGERS), lambda context, builder, signature, values: builder.sitofp(
        values[0], FLOAT_VECTOR
    )


@intrinsic
def sqrt(_, lanes):
    """The square root of each lane."""

    def emit(context, builder, signature, values):
        return call_llvm(builder, f"llvm.sqrt.v{LANES}f32", FLOAT_VECTOR, *values)

    return FLOATS(FLOATS), emit


@intrinsic
def reinterpret(_, lanes):
    """The bits of float lanes as integers, or the reverse."""
    other = INTEGERS if lanes == FLOATS else FLOATS
    return other(lanes), lambda context, builder, signature, values: builder.bitcast(
        values[0], context.get_value_type(other)
    )


@intrinsic
def clamp(_, lanes, low, high):
    """Limit each lane to [low, high]. NaN becomes `low`."""

    def emit(context, builder, signature, values):
        value, low, high = _operands(context, builder, signature, values)
        value = builder.select(builder.fcmp_ordered(">", value, low), value, low)
        return builder.select(builder.fcmp_ordered("<", value, high), value, high)

    return FLOATS(FLOATS, low, high), emit


@intrinsic
def rectify(_, lanes):
    """The greater of each lane and zero. NaN becomes zero."""

    def emit(context, builder, signature, values):
        zero = FLOAT_VECTOR(None)
        return builder.select(builder.fcmp_ordered(">", values[0], zero), values[0], zero)

    return FLOATS(FLOATS), emit


@intrinsic
def where_equal(_, left, right, equal, otherwise):
    """`equal` in the lanes where left == right, and `otherwise` in the rest."""

    def emit(context, builder, signature, values):
        left, right, equal, otherwise = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("==", left, right), equal, otherwise)

    return FLOATS(left, right, equal, otherwise), emit


@intrinsic
def total(_, lanes):
    """The sum of the lanes."""

    def emit(context, builder, signature, values):
        padded = (
            shuffle(builder, part, part.type(None), [min(lane, width) for lane in range(LANES)])
            for part, width in zip(split(builder, values[0]), lanes.widths, strict=True)
        )
        sums = functools.reduce(functools.partial(builder.fadd, flags=("contract",)), padded)
        width = LANES
        while width := width // 2:
            sums = builder.fadd(
                sums, shuffle(builder, sums, sums, [(lane + width) % LANES for lane in range(LANES)])
            )
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(lanes), emit


@intrinsic
def totals(_, first, second, third, fourth):
    """`total` of four vectors, in half the work of four calls."""

    def emit(context, builder, signature, values):
        def halved(left, right, width):
            """Both vectors in one, with the two halves of each run of `width` lanes added."""
            lower = [lane for lane in range(2 * LANES) if lane % width < width // 2]
            upper = [lane + width // 2 for lane in lower]
            return builder.fadd(shuffle(builder, left, right, lower), shuffle(builder, left, right, upper))

        sums = halved(halved(*values[:2], LANES), halved(*values[2:], LANES), LANES // 2)
        for width in (4, 2):
            sums = halved(sums, sums, width)
        lanes = [builder.extract_element(sums, ir.IntType(32)(lane)) for lane in range(4)]
        return context.make_tuple(builder, signature.return_type, lanes)

    return types.UniTuple(types.float32, 4)(*[FLOATS] * 4), emit
