"""Moving lanes to and from memory.

Loads, stores and gathers index a contiguous array as if it were flat, and obey Numba's bounds checks.
"""

# mypy: allow-untyped-defs
import numba
from llvmlite import ir
from numba.core import cgutils, types

from aomtrack.kernels.lanes import (
    FLOATS,
    HALVES,
    INTEGER_VECTOR,
    INTEGERS,
    LANES,
    LanesType,
    assemble,
    call_llvm,
    intrinsic,
    shuffle,
    split,
    spread,
    vector_of,
)
from aomtrack.kernels.numba_internals import value_of


def _pointer(context, builder, array_type, array, first, count):
    """The address of `count` elements that start at the flat index `first`."""
    assert array_type.layout == "C", "vectors are read from contiguous arrays only"
    view = context.make_array(array_type)(context, builder, array)
    if numba.config.BOUNDSCHECK:
        for index in (first, builder.add(first, first.type(count - 1))):
            cgutils.do_boundscheck(context, builder, index, view.nitems)
    return builder.gep(view.data, [first])


@intrinsic
def load_one(_, array, index):
    """One float32 element in every lane."""

    def emit(context, builder, signature, values):
        value = builder.load(_pointer(context, builder, array, *values, 1))
        return spread(context, builder, value, types.float32, FLOATS)

    return FLOATS(array, types.intp), emit


def _load(builder, pointer, vector):
    return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1)


def _part_pointers(context, builder, array_type, array, first, lanes):
    """The address of each part of a vector that is stored from the flat index `first` on."""
    start, element = (
        _pointer(context, builder, array_type, array, first, lanes.count),
        context.get_data_type(array_type.dtype),
    )
    return [
        (builder.gep(start, [cgutils.intp_t(LANES * part)]), vector_of(element, width))
        for part, width in enumerate(lanes.widths)
    ]


def _loader(array, count):
    """The type of `count` elements of an array, and the code that loads them."""
    is_float = array.dtype in (types.float32, types.int8)
    lanes = LanesType(types.float32 if is_float else types.int32, count)

    def emit(context, builder, signature, values):
        parts = [
            _load(builder, *each) for each in _part_pointers(context, builder, array, *values[:2], lanes)
        ]
        if array.dtype != lanes.element:
            convert, element = (
                builder.sitofp if is_float else builder.zext,
                context.get_data_type(lanes.element),
            )
            parts = [convert(part, vector_of(element, part.type.count)) for part in parts]
        return assemble(builder, parts)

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
def store(_, array, index, lanes):
    """Write a vector from `index` on: floats as float32, and integers as the array's type."""
    assert (array.dtype == types.float32) == (lanes.element == types.float32)

    def emit(context, builder, signature, values):
        places = _part_pointers(context, builder, array, *values[:2], lanes)
        for part, (pointer, stored) in zip(split(builder, values[2]), places, strict=True):
            value = part if part.type == stored else builder.trunc(part, stored)
            builder.store(value, builder.bitcast(pointer, stored.as_pointer()), align=1)

    return types.none(array, types.intp, lanes), emit


@intrinsic
def load_pairs(_, array, index):
    """Thirty-two elements from `index` on, in sixteen bits each, and each pair as one little-endian int32."""
    assert array.dtype in (types.int8, types.int16, types.uint16)

    def emit(context, builder, signature, values):
        stored = vector_of(context.get_data_type(array.dtype), 2 * LANES)
        loaded = _load(builder, _pointer(context, builder, array, *values, 2 * LANES), stored)
        return builder.bitcast(builder.sext(loaded, HALVES), INTEGER_VECTOR)

    return INTEGERS(array, types.intp), emit


@intrinsic
def load_one_pair(_, array, index):
    """Two int16 elements, as `load_pairs` gives them, in every lane."""
    assert array.dtype == types.int16

    def emit(context, builder, signature, values):
        pair = _load(builder, _pointer(context, builder, array, *values, 2), ir.IntType(32))
        return spread(context, builder, pair, types.int32, INTEGERS)

    return INTEGERS(array, types.intp), emit


@intrinsic(prefer_literal=True)
def load_pixels(_, array, index, channels):
    """Sixteen uint8 pixels from `index` on, each as a little-endian int32. `channels` is a literal 3 or 4."""
    count = channels.literal_value

    def emit(context, builder, signature, values):
        pointer = _pointer(context, builder, array, *values[:2], count * LANES)
        # Four loads of 16 bytes, four pixels in each, because LLVM makes slow work of one load of 48.
        starts = [min(4 * count * quarter, (count - 1) * LANES) for quarter in range(4)]
        parts = [
            _load(builder, builder.gep(pointer, [cgutils.intp_t(start)]), vector_of(ir.IntType(8)))
            for start in starts
        ]
        halves = [shuffle(builder, *parts[first : first + 2], range(2 * LANES)) for first in (0, 2)]
        order = [
            lane // 4 * LANES + count * lane - starts[lane // 4] + byte % count
            for lane in range(LANES)
            for byte in range(4)
        ]
        return builder.bitcast(shuffle(builder, *halves, order), INTEGER_VECTOR)

    return INTEGERS(array, types.intp, channels), emit


@intrinsic
def prefetch(_, address):
    """Ask for the memory at an address. It is a hint, so any address is safe."""

    def emit(context, builder, signature, values):
        address = builder.inttoptr(values[0], cgutils.voidptr_t)
        for_reading, keep_in_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_in_cache, as_data)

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
        gathered, start = INTEGER_VECTOR(None), _pointer(context, builder, indices, *values[1:], LANES)
        for lane in map(ir.IntType(32), range(LANES)):
            index = builder.zext(builder.load(builder.gep(start, [lane])), cgutils.intp_t)
            pair = _load(builder, _pointer(context, builder, array, values[0], index, 2), ir.IntType(32))
            gathered = builder.insert_element(gathered, pair, lane)
        return gathered

    return INTEGERS(array, indices, types.intp), emit


def _flat_array(context, builder, flat, data, length):
    view, size = context.make_array(flat)(context, builder), cgutils.intp_t(flat.dtype.bitwidth // 8)
    context.populate_array(view, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return value_of(view)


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
