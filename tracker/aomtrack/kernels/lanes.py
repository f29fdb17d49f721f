"""Sixteen-lane vectors for kernels, because LLVM leaves bilinear sampling scalar.

Only generic LLVM vector IR is used, so one code path serves AVX-512, AVX2, SSE and NEON. The
arithmetic operators work on lanes, and a scalar operand stands for a copy of itself in each.
A wide vector, from `load_wide` or `join`, has more lanes, in several registers.
Loads, stores and gathers index a contiguous array as if it were flat, and obey Numba's bounds checks.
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

Lanes = Any
"""Sixteen float32 or int32 values; they exist inside kernels only."""


class _LanesType(types.Type):
    def __init__(self, element, count=LANES):
        self.element, self.count = element, count
        # LLVM makes slow work of a vector whose width is no power of two, so that is held in parts.
        whole = count.bit_count() == 1
        self.widths = [count] if whole else [min(LANES, count - at) for at in range(0, count, LANES)]
        super().__init__(f"{element}x{count}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, lanes):
        parts = [_vector(manager.lookup(lanes.element).get_value_type(), width) for width in lanes.widths]
        super().__init__(manager, lanes, parts[0] if len(parts) == 1 else ir.LiteralStructType(parts))


def _split(builder, value):
    return [value] if isinstance(value.type, ir.VectorType) else cgutils.unpack_tuple(builder, value)


def _assemble(builder, parts):
    return parts[0] if len(parts) == 1 else cgutils.make_anonymous_struct(builder, parts)


def _vector(element, count=LANES):
    return ir.VectorType(element, count)


_FLOATS, _INTEGERS = _LanesType(types.float32), _LanesType(types.int32)
_FLOAT_VECTOR, _INTEGER_VECTOR = _vector(ir.FloatType()), _vector(ir.IntType(32))
_HALVES = _vector(ir.IntType(16), 2 * LANES)


def _spread(context, builder, value, value_type, lanes):
    if isinstance(value_type, _LanesType):
        return value
    scalar = context.cast(builder, value, value_type, lanes.element)
    first = builder.insert_element(_vector(scalar.type)(None), scalar, ir.IntType(32)(0))
    return _assemble(builder, [_shuffle(builder, first, first, [0] * width) for width in lanes.widths])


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
        left, right = (_split(builder, each) for each in _operands(context, builder, signature, values))
        if signature.return_type.element == types.float32:
            operation = functools.partial(getattr(builder, on_floats), flags=("contract",))
        else:
            operation = getattr(builder, on_integers)
        return _assemble(builder, list(map(operation, left, right)))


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


def _part_pointers(context, builder, array_type, array, first, lanes):
    """The address of each part of a vector that is stored from the flat index `first` on."""
    start, element = (
        _pointer(context, builder, array_type, array, first, lanes.count),
        context.get_data_type(array_type.dtype),
    )
    return [
        (builder.gep(start, [cgutils.intp_t(LANES * part)]), _vector(element, width))
        for part, width in enumerate(lanes.widths)
    ]


def _loader(array, count):
    """The type of `count` elements of an array, and the code that loads them."""
    is_float = array.dtype in (types.float32, types.int8)
    lanes = _LanesType(types.float32 if is_float else types.int32, count)

    def emit(context, builder, signature, values):
        parts = [
            _load(builder, *each) for each in _part_pointers(context, builder, array, *values[:2], lanes)
        ]
        if array.dtype != lanes.element:
            convert, element = (
                builder.sitofp if is_float else builder.zext,
                context.get_data_type(lanes.element),
            )
            parts = [convert(part, _vector(element, part.type.count)) for part in parts]
        return _assemble(builder, parts)

    return lanes, emit


@intrinsic
def load(_, array, index):
    """Sixteen elements from `index` on: float32 and int8 as floats, and other types as integers."""
    lanes, emit = _loader(array, LANES)
    return lanes(array, types.intp), emit


@intrinsic(prefer_literal=True)
def load_wide(_, array, index, count):
    """Like `load`, for a literal `count` of elements."""
    lanes, emit = _loader(array, count.literal_value)
    return lanes(array, types.intp, count), emit


@intrinsic
def join(_, parts):
    """A tuple's vectors as one wide vector."""
    lanes = _LanesType(parts.dtype.element, LANES * len(parts))
    assert len(lanes.widths) == len(parts)
    return lanes(parts), lambda context, builder, signature, values: _assemble(
        builder, cgutils.unpack_tuple(builder, values[0])
    )


@intrinsic
def store(_, array, index, lanes):
    """Write a vector from `index` on: floats as float32, and integers as the array's type."""
    assert (array.dtype == types.float32) == (lanes.element == types.float32)

    def emit(context, builder, signature, values):
        places = _part_pointers(context, builder, array, *values[:2], lanes)
        for part, (pointer, stored) in zip(_split(builder, values[2]), places, strict=True):
            value = part if part.type == stored else builder.trunc(part, stored)
            builder.store(value, builder.bitcast(pointer, stored.as_pointer()), align=1)

    return types.none(array, types.intp, lanes), emit


@intrinsic
def load_pairs(_, array, index):
    """Thirty-two elements from `index` on, in sixteen bits each, and each pair as one little-endian int32."""
    assert array.dtype in (types.int8, types.int16, types.uint16)

    def emit(context, builder, signature, values):
        stored = _vector(context.get_data_type(array.dtype), 2 * LANES)
        loaded = _load(builder, _pointer(context, builder, array, *values, 2 * LANES), stored)
        return builder.bitcast(builder.sext(loaded, _HALVES), _INTEGER_VECTOR)

    return _INTEGERS(array, types.intp), emit


@intrinsic
def load_one_pair(_, array, index):
    """Two int16 elements, as `load_pairs` gives them, in every lane."""
    assert array.dtype == types.int16

    def emit(context, builder, signature, values):
        pair = _load(builder, _pointer(context, builder, array, *values, 2), ir.IntType(32))
        return _spread(context, builder, pair, types.int32, _INTEGERS)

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
def prefetch(_, address):
    """Ask for the memory at an address. It is a hint, so any address is safe."""

    def emit(context, builder, signature, values):
        address = builder.inttoptr(values[0], cgutils.voidptr_t)
        for_reading, keep_in_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_in_cache, as_data)

    return types.none(types.intp), emit


@intrinsic
def address_of(_, array):
    """Where an array starts in memory."""
    return types.intp(array), lambda context, builder, signature, values: builder.ptrtoint(
        context.make_array(array)(context, builder, values[0]).data, cgutils.intp_t
    )


@intrinsic
def gather_pairs(_, array, indices, first):
    """For the sixteen int32 `indices` from `first` on: that uint16 element and the next, as one int32.

    Indices are quicker to read from memory than to take out of a vector, if they were not only just written.
    """
    assert (array.dtype, indices.dtype) == (types.uint16, types.int32)

    def emit(context, builder, signature, values):
        gathered, start = _INTEGER_VECTOR(None), _pointer(context, builder, indices, *values[1:], LANES)
        for lane in map(ir.IntType(32), range(LANES)):
            index = builder.zext(builder.load(builder.gep(start, [lane])), cgutils.intp_t)
            pair = _load(builder, _pointer(context, builder, array, values[0], index, 2), ir.IntType(32))
            gathered = builder.insert_element(gathered, pair, lane)
        return gathered

    return _INTEGERS(array, indices, types.intp), emit


@intrinsic
def pair_products(_, left, right):
    """In each lane, the dot product of two pairs of int16.

    LLVM knows this form, and makes one instruction of it where the processor has one.
    """

    def emit(context, builder, signature, values):
        words = _vector(ir.IntType(32), 2 * LANES)
        factors = (builder.sext(builder.bitcast(each, _HALVES), words) for each in values)
        products = builder.mul(*factors)
        return builder.add(*(_shuffle(builder, products, products, range(at, 2 * LANES, 2)) for at in (0, 1)))

    return _INTEGERS(_INTEGERS, _INTEGERS), emit


def _flat_array(context, builder, flat, data, length):
    view, size = context.make_array(flat)(context, builder), cgutils.intp_t(flat.dtype.bitwidth // 8)
    context.populate_array(view, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return view._getvalue()


@intrinsic
def as_flat(_, array):
    """A flat view of elements that the caller has found to lie in order. It keeps nothing alive."""
    flat = types.Array(array.dtype, 1, "C")

    def emit(context, builder, signature, values):
        source = context.make_array(array)(context, builder, values[0])
        return _flat_array(context, builder, flat, source.data, source.nitems)

    return flat(array), emit


@intrinsic(prefer_literal=True)
def on_stack(_, count, dtype):
    """Like `np.empty` for a literal count, at no cost. It must not outlive the function that makes it."""
    flat = types.Array(dtype.instance_type, 1, "C")

    def emit(context, builder, signature, values):
        data = cgutils.alloca_once(builder, context.get_data_type(flat.dtype), count.literal_value)
        data.align = 4 * LANES
        return _flat_array(context, builder, flat, data, cgutils.intp_t(count.literal_value))

    return flat(count, dtype), emit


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
def reinterpret(_, lanes):
    """The bits of float lanes as integers, or the reverse."""
    other = _INTEGERS if lanes == _FLOATS else _FLOATS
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
        padded = (
            _shuffle(builder, part, part.type(None), [min(lane, width) for lane in range(LANES)])
            for part, width in zip(_split(builder, values[0]), lanes.widths, strict=True)
        )
        sums = functools.reduce(functools.partial(builder.fadd, flags=("contract",)), padded)
        width = LANES
        while width := width // 2:
            sums = builder.fadd(
                sums, _shuffle(builder, sums, sums, [(lane + width) % LANES for lane in range(LANES)])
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
            return builder.fadd(_shuffle(builder, left, right, lower), _shuffle(builder, left, right, upper))

        sums = halved(halved(*values[:2], LANES), halved(*values[2:], LANES), LANES // 2)
        for width in (4, 2):
            sums = halved(sums, sums, width)
        lanes = [builder.extract_element(sums, ir.IntType(32)(lane)) for lane in range(4)]
        return context.make_tuple(builder, signature.return_type, lanes)

    return types.UniTuple(types.float32, 4)(*[_FLOATS] * 4), emit
