"""Sixteen-lane vectors for kernels, because LLVM leaves bilinear sampling scalar.

Only generic LLVM vector IR is used, so one code path serves AVX-512, AVX2, SSE and NEON. The
arithmetic operators work on lanes, and a scalar operand stands for sixteen copies of itself.
`load`, `store` and `gather_pairs` index a contiguous array as if it were flat, and obey Numba's bounds checks.
"""

# mypy: allow-untyped-defs
import operator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from aomtrack.model.layout import LANES

Lanes = Any
"""Sixteen float32 or int32 values; they exist inside kernels only."""


class _LanesType(types.Type):
    def __init__(self, element):
        self.element = element
        super().__init__(f"{element}x{LANES}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, lanes):
        super().__init__(manager, lanes, _vector(manager.lookup(lanes.element).get_value_type()))


def _vector(element):
    return ir.VectorType(element, LANES)


_FLOATS, _INTEGERS = _LanesType(types.float32), _LanesType(types.int32)
_FLOAT_VECTOR, _INTEGER_VECTOR = _vector(ir.FloatType()), _vector(ir.IntType(32))


def _spread(context, builder, value, value_type, lanes):
    if isinstance(value_type, _LanesType):
        return value
    scalar = context.cast(builder, value, value_type, lanes.element)
    first = builder.insert_element(_vector(scalar.type)(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGER_VECTOR(None))


def _operands(context, builder, signature, values):
    pairs = zip(values, signature.args, strict=True)
    return [_spread(context, builder, value, kind, signature.return_type) for value, kind in pairs]


def _call(builder, name, returns, *values):
    signature = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _define_operator(symbol, on_floats, on_integers):
    @type_callable(symbol)
    def infer(_):
        return lambda left, right: next(
            (kind for kind in (left, right) if isinstance(kind, _LanesType)), None
        )

    @lower_builtin(symbol, _LanesType, _LanesType)
    @lower_builtin(symbol, _LanesType, types.Number)
    @lower_builtin(symbol, types.Number, _LanesType)
    def emit(context, builder, signature, values):
        left, right = _operands(context, builder, signature, values)
        if signature.return_type == _FLOATS:
            return getattr(builder, on_floats)(left, right, flags=("contract",))
        return getattr(builder, on_integers)(left, right)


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


def _pointer(context, builder, array_type, array, first, count):
    """The address of `count` elements that start at the flat index `first`."""
    assert array_type.layout == "C", "vectors are read from contiguous arrays only"
    view = context.make_array(array_type)(context, builder, array)
    if numba.config.BOUNDSCHECK:
        for index in (first, builder.add(first, first.type(count - 1))):
            cgutils.do_boundscheck(context, builder, index, view.nitems)
    return builder.gep(view.data, [first])


@intrinsic
def splat(_, value):
    """`value` in every lane."""
    return _FLOATS(value), lambda context, builder, signature, values: _operands(
        context, builder, signature, values
    )[0]


@intrinsic
def lane_numbers(_):
    """0, 1, ..., 15."""
    return _FLOATS(), lambda *_: _FLOAT_VECTOR([float(lane) for lane in range(LANES)])


@intrinsic
def load(_, array, index):
    """Sixteen float32 or int8 elements from `index` on, as floats."""
    assert array.dtype in (types.float32, types.int8)

    def emit(context, builder, signature, values):
        stored = _vector(context.get_data_type(array.dtype))
        pointer = _pointer(context, builder, array, *values, LANES)
        loaded = builder.load(builder.bitcast(pointer, stored.as_pointer()), align=1)
        return loaded if array.dtype == types.float32 else builder.sitofp(loaded, _FLOAT_VECTOR)

    return _FLOATS(array, types.intp), emit


@intrinsic
def store(_, array, index, lanes):
    """Write sixteen float32 elements from `index` on."""
    assert array.dtype == types.float32

    def emit(context, builder, signature, values):
        pointer = _pointer(context, builder, array, *values[:2], LANES)
        builder.store(values[2], builder.bitcast(pointer, _FLOAT_VECTOR.as_pointer()), align=1)

    return types.none(array, types.intp, _FLOATS), emit


@intrinsic
def gather_pairs(_, array, indices):
    """For each index, that uint16 element and the next one, as one little-endian int32."""
    assert array.dtype == types.uint16

    def emit(context, builder, signature, values):
        gathered = _INTEGER_VECTOR(None)
        for lane in map(ir.IntType(32), range(LANES)):
            index = builder.zext(builder.extract_element(values[1], lane), cgutils.intp_t)
            pointer = _pointer(context, builder, array, values[0], index, 2)
            pair = builder.load(builder.bitcast(pointer, ir.IntType(32).as_pointer()), align=1)
            gathered = builder.insert_element(gathered, pair, lane)
        return gathered

    return _INTEGERS(array, _INTEGERS), emit


@intrinsic
def data_pointer(_, array):
    """The address of an array's first element, for `numba.carray`."""

    def emit(context, builder, signature, values):
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def to_integers(_, lanes):
    """Round towards zero."""
    return _INTEGERS(_FLOATS), lambda context, builder, signature, values: builder.fptosi(
        values[0], _INTEGER_VECTOR
    )


@intrinsic
def to_floats(_, lanes):
    """Integer lanes as floats."""
    return _FLOATS(_INTEGERS), lambda context, builder, signature, values: builder.sitofp(
        values[0], _FLOAT_VECTOR
    )


@intrinsic
def sqrt(_, lanes):
    """The square root of each lane."""

    def emit(context, builder, signature, values):
        return _call(builder, f"llvm.sqrt.v{LANES}f32", _FLOAT_VECTOR, *values)

    return _FLOATS(_FLOATS), emit


@intrinsic
def clamp(_, lanes, low, high):
    """Limit each lane to [low, high]. NaN becomes `low`."""

    def emit(context, builder, signature, values):
        value, low, high = _operands(context, builder, signature, values)
        value = builder.select(builder.fcmp_ordered(">", value, low), value, low)
        return builder.select(builder.fcmp_ordered("<", value, high), value, high)

    return _FLOATS(_FLOATS, low, high), emit


@intrinsic
def where_equal(_, left, right, equal, otherwise):
    """`equal` in the lanes where left == right, and `otherwise` in the rest."""

    def emit(context, builder, signature, values):
        left, right, equal, otherwise = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("==", left, right), equal, otherwise)

    return _FLOATS(left, right, equal, otherwise), emit


@intrinsic
def total(_, lanes):
    """The sum of the lanes."""

    def emit(context, builder, signature, values):
        sums, width = values[0], LANES
        while width := width // 2:
            upper = _INTEGER_VECTOR([(lane + width) % LANES for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, upper))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_FLOATS), emit
