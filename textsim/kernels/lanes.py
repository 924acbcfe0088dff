"""Sixteen floats as one value in a numba kernel.

The matrices here have about 25 columns, too few for the compiler to vectorise a loop over them. LLVM maps these
operations to whatever vector instructions the processor has. Sums run in a fixed order, so a result does not
depend on what else is in the batch. Nothing checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 16

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_POSITIONS = ir.VectorType(ir.IntType(32), WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, _VECTOR))


def _operation(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make `emit(builder, *values)` callable in kernels. An array arrives as the pointer to its data."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True)
            ]
            return emit(builder, *values) or context.get_dummy_value()

        def typed(_context: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        typed.__name__ = emit.__name__
        return intrinsic(typed)

    return define


def _call(builder: Any, name: str, *values: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _address(builder: Any, data: Any, position: Any) -> Any:
    return builder.bitcast(builder.gep(data, [position]), _VECTOR.as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, WIDTH)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, _POSITIONS([0] * WIDTH))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for half in (8, 4, 2, 1):
        positions = ir.VectorType(ir.IntType(32), half)
        low, high = (builder.shuffle_vector(vector, vector, positions(list(range(s, s + half)))) for s in (0, half))
        vector = combine(low, high)
    return builder.extract_element(vector, ir.IntType(32)(0))


@_operation(_LANES)
def load(builder: Any, data: Any, position: Any) -> Any:
    """The floats from a flat position on, in a contiguous array."""
    return builder.load(_address(builder, data, position), align=4)


@_operation(_LANES)
def load_first(builder: Any, data: Any, position: Any, count: Any) -> Any:
    """Like `load`, but reads only `count` floats and fills up with zeros."""
    limit = _repeat(builder, builder.trunc(count, ir.IntType(32)))
    mask = builder.icmp_signed("<", _POSITIONS(list(range(WIDTH))), limit)
    address = _address(builder, data, position)
    return _call(builder, "llvm.masked.load.v16f32.p0", address, ir.IntType(32)(4), mask, _VECTOR(None))


@_operation(types.none)
def store(builder: Any, data: Any, position: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, position), align=4)


@_operation(types.none)
def prefetch(builder: Any, data: Any, position: Any) -> None:
    """Have the floats from a flat position on brought into the cache, without waiting for them."""
    address, number = builder.gep(data, [position]), ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [address, number(0), number(2), number(1)])  # To read, into the second level, as data.


@_operation(_LANES)
def spread(builder: Any, value: Any) -> Any:
    """One float in every lane."""
    return _repeat(builder, builder.fptrunc(value, ir.FloatType()) if value.type == ir.DoubleType() else value)


@_operation(_LANES)
def multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b)


@_operation(_LANES)
def divide(builder: Any, a: Any, b: Any) -> Any:
    return builder.fdiv(a, b)


@_operation(_LANES)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c"""
    return _call(builder, "llvm.fmuladd.v16f32", a, b, c)


@_operation(_LANES)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _larger(builder, a, b)


@_operation(types.float32)
def total(builder: Any, vector: Any) -> Any:
    return _fold(builder, vector, builder.fadd)


@_operation(types.float32)
def largest(builder: Any, vector: Any) -> Any:
    return _fold(builder, vector, lambda a, b: _larger(builder, a, b))
