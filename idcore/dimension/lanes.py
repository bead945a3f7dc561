"""Vectors of float32 as a numba type, which LLVM maps onto whatever SIMD the CPU has.

numba vectorises only innermost loops. The kernels need the opposite: one lane a sample, with
running sums and minima held in registers across an inner loop. Offsets count the elements of a
contiguous array and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16
WIDE = 8 * LANES

# numba's annotations count the typing context as an argument, which callers do not pass.
intrinsic: Any = extending.intrinsic
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class Vector(types.Type):
    def __init__(self, width: int):
        self.width = width
        super().__init__(f"Vector{width}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector):
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointee.as_pointer())


def _loader(width: int) -> Any:
    @intrinsic
    def load(typing: Any, array: Any, offset: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = ir.VectorType(_FLOAT, width)
            address = _address(context, builder, signature, arguments, vector)
            return builder.load(address, align=4, typ=vector)

        return Vector(width)(array, types.intp), emit

    return load


load, load_wide = _loader(LANES), _loader(WIDE)


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, arguments[2].type)
        builder.store(arguments[2], address, align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def spread(typing: Any, array: Any, offset: Any) -> Any:
    """One element, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(_address(context, builder, signature, arguments, _FLOAT), typ=_FLOAT)
        vector = builder.insert_element(ir.VectorType(_FLOAT, LANES)(None), value, _INT(0))
        return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, LANES)(None))

    return Vector(LANES)(array, types.intp), emit


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Ask for an element to be brought into the cache. The offset may lie beyond the array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(2), _INT(1)])  # read, level 2, data

    return types.void(array, types.intp), emit


@intrinsic
def magnitude(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = ir.VectorType(_INT, vector.width)
        unsigned = builder.and_(builder.bitcast(arguments[0], bits), bits([2**31 - 1] * bits.count))
        return builder.bitcast(unsigned, arguments[0].type)

    return vector(vector), emit


@intrinsic
def any_less(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(left.width))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(left, right), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""
    return bits(bits), lambda context, builder, _, only: builder.cttz(*only, cgutils.true_bit)


def _lanewise(instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return left(left, right), lambda context, builder, _, pair: instruction(builder, *pair)

    return apply


lesser = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
greater = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _define(symbol: Callable[..., Any], name: str) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"]))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Vector) else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
