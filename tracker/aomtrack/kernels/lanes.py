"""Sixteen-lane vectors for kernels, because LLVM leaves bilinear sampling scalar.

Only generic LLVM vector IR is used, so one code path serves AVX-512, AVX2, SSE and NEON. The
arithmetic operators work on lanes, and a scalar operand stands for sixteen copies of itself.
Loads, stores and gathers index a contiguous array as if it were flat, and obey Numba's bounds checks.
"""

# mypy: allow-untyped-defs
import operator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from aomtrack.model.layout import LANES

intrinsic: Any = numba.extending.intrinsic  # Its typing context is an argument that callers do not pass.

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
def load_one(_, array, index):
    """One float32 element in every lane."""

    def emit(context, builder, signature, values):
        value = builder.load(_pointer(context, builder, array, *values, 1))
        return _spread(context, builder, value, types.float32, _FLOATS)

    return _FLOATS(array, types.intp), emit


@intrinsic
def lane_numbers(_):
    """0, 1, ..., 15."""
    return _FLOATS(), lambda *_: _FLOAT_VECTOR([float(lane) for lane in range(LANES)])


def _shuffle(builder, first, second, order):
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(list(order)))


def _load(builder, pointer, vector):
    return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1)


@intrinsic
def load(_, array, index):
    """Sixteen elements from `index` on: float32 and int8 as floats, uint8 and uint16 as integers."""
    lanes = {types.float32: _FLOATS, types.int8: _FLOATS, types.uint8: _INTEGERS, types.uint16: _INTEGERS}

    def emit(context, builder, signature, values):
        stored = _vector(context.get_data_type(array.dtype))
        loaded = _load(builder, _pointer(context, builder, array, *values, LANES), stored)
        if array.dtype == types.int8:
            return builder.sitofp(loaded, _FLOAT_VECTOR)
        return loaded if array.dtype == types.float32 else builder.zext(loaded, _INTEGER_VECTOR)

    return lanes[array.dtype](array, types.intp), emit


@intrinsic
def store(_, array, index, lanes):
    """Write sixteen elements from `index` on: floats as float32, integers as uint8 or uint16."""
    assert (array.dtype == types.float32) == (lanes == _FLOATS)

    def emit(context, builder, signature, values):
        stored = _vector(context.get_data_type(array.dtype))
        pointer = builder.bitcast(_pointer(context, builder, array, *values[:2], LANES), stored.as_pointer())
        builder.store(values[2] if lanes == _FLOATS else builder.trunc(values[2], stored), pointer, align=1)

    return types.none(array, types.intp, lanes), emit


@intrinsic
def load_pairs(_, array, index):
    """Thirty-two uint16 elements from `index` on, each pair as one little-endian int32."""
    assert array.dtype == types.uint16

    def emit(context, builder, signature, values):
        return _load(builder, _pointer(context, builder, array, *values, 2 * LANES), _INTEGER_VECTOR)

    return _INTEGERS(array, types.intp), emit


@intrinsic(prefer_literal=True)
def load_pixels(_, array, index, channels):
    """Sixteen uint8 pixels from `index` on, each as a little-endian int32. `channels` is a literal 3 or 4."""
    count = channels.literal_value

    def emit(context, builder, signature, values):
        pointer = _pointer(context, builder, array, *values[:2], count * LANES)
        # Four loads of 16 bytes, four pixels in each, because LLVM makes slow work of one load of 48.
        starts = [min(4 * count * quarter, (count - 1) * LANES) for quarter in range(4)]
        parts = [
            _load(builder, builder.gep(pointer, [cgutils.intp_t(start)]), _vector(ir.IntType(8)))
            for start in starts
        ]
        halves = [_shuffle(builder, *parts[first : first + 2], range(2 * LANES)) for first in (0, 2)]
        order = [
            lane // 4 * LANES + count * lane - starts[lane // 4] + byte % count
            for lane in range(LANES)
            for byte in range(4)
        ]
        return builder.bitcast(_shuffle(builder, *halves, order), _INTEGER_VECTOR)

    return _INTEGERS(array, types.intp, channels), emit


@intrinsic
def prefetch(_, array, offset):
    """Ask for the memory `offset` bytes from an array's start. It is a hint, so any address is safe."""

    def emit(context, builder, signature, values):
        start = builder.ptrtoint(context.make_array(array)(context, builder, values[0]).data, cgutils.intp_t)
        address = builder.inttoptr(builder.add(start, values[1]), cgutils.voidptr_t)
        for_reading, keep_in_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_in_cache, as_data)

    return types.none(array, types.intp), emit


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
def as_flat(_, array):
    """A flat view of uint8 elements that the caller has found to lie in order. It keeps nothing alive."""
    flat = types.Array(types.uint8, 1, "C")

    def emit(context, builder, signature, values):
        source, view = (
            context.make_array(array)(context, builder, values[0]),
            context.make_array(flat)(context, builder),
        )
        one = cgutils.intp_t(1)
        context.populate_array(
            view, data=source.data, shape=[source.nitems], strides=[one], itemsize=one, meminfo=None
        )
        return view._getvalue()

    return flat(array), emit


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
def rectify(_, lanes):
    """The greater of each lane and zero. NaN becomes zero."""

    def emit(context, builder, signature, values):
        zero = _FLOAT_VECTOR(None)
        return builder.select(builder.fcmp_ordered(">", values[0], zero), values[0], zero)

    return _FLOATS(_FLOATS), emit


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
            sums = builder.fadd(
                sums, _shuffle(builder, sums, sums, [(lane + width) % LANES for lane in range(LANES)])
            )
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_FLOATS), emit
