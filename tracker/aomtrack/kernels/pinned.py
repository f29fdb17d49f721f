"""Named tuples of arrays, converted for the kernels once and then passed by their address.

Numba would otherwise convert every array in every call, and count references to each.
"""

# mypy: allow-untyped-defs
import operator
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import (
    NativeValue,
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)

from aomtrack.kernels.compiler import bound, kernel
from aomtrack.kernels.lanes import intrinsic
from aomtrack.kernels.numba_internals import size_in_bytes, value_of

Item = TypeVar("Item")


class Pinned(int, Generic[Item]):
    """The address of some items of one type. Kernels index it from 0, with no check of the bounds."""

    _items: Sequence[Item]
    _block: Any

    def __new__(cls, items: Sequence[Item]) -> "Pinned[Item]":
        (kind,) = set(map(numba.typeof, items))
        block = np.empty(len(items) * size_in_bytes(kind), np.uint8)
        pinned = super().__new__(cls, block.ctypes.data)
        pinned._items, pinned._block = items, block
        put = bound(_put, pinned, 0, items[0])
        for index, item in enumerate(items):
            put(pinned, index, item)
        return pinned

    def __getitem__(self, index: int) -> Item:
        return self._items[index]


class _PinnedType(types.Type):
    def __init__(self, item):
        self.item = item
        super().__init__(f"pinned({item})")


register_model(_PinnedType)(models.OpaqueModel)
typeof_impl.register(Pinned, lambda pinned, _: _PinnedType(numba.typeof(pinned[0])))
unbox(_PinnedType)(lambda _, address, unboxer: NativeValue(unboxer.pyapi.long_as_voidptr(address)))


def _pointer(context, builder, kind, address, index):
    return builder.gep(builder.bitcast(address, context.get_value_type(kind.item).as_pointer()), [index])


@type_callable(operator.getitem)
def _type_of_item(_):
    return lambda pinned, index: pinned.item if isinstance(pinned, _PinnedType) else None


@lower_builtin(operator.getitem, _PinnedType, types.Integer)
def _read_item(context, builder, signature, values):
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.load(_pointer(context, builder, signature.args[0], values[0], index))


def _unowned(context, builder, kind, value):
    """With arrays that keep nothing alive, since the `Pinned` does."""
    if isinstance(kind, types.Array):
        view = context.make_array(kind)(context, builder, value)
        view.meminfo, view.parent = view.meminfo.type(None), view.parent.type(None)
        return value_of(view)
    if isinstance(kind, types.BaseTuple):
        fields = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_unowned(context, builder, *field) for field in fields])
    return value


@intrinsic
def _write_item(_, pinned, index, item):
    def emit(context, builder, signature, values):
        builder.store(
            _unowned(context, builder, item, values[2]), _pointer(context, builder, pinned, *values[:2])
        )

    return types.none(pinned, index, item), emit


@kernel
def _put(pinned: Any, index: int, item: Any) -> None:
    _write_item(pinned, index, item)
