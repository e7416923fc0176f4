"""SIMD vectors for Numba, so that a node's running total stays in registers while its edges stream past.

The number of lanes must be known when compiling. It is a constant, or travels as the type of an argument: `count(n)`
is a tuple whose length is log2(n). LLVM splits a vector over whatever registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its own type counts the context, which callers do not pass
Count = tuple[int, ...]
_INT32 = ir.IntType(32)
_CACHE_LINE_BITS = 512


def count(limit: int) -> Count:
    """The largest power of two up to `limit`, as a type."""
    return (0,) * (limit.bit_length() - 1)


def _size(kind: Any) -> int:
    return kind.literal_value if isinstance(kind, types.IntegerLiteral) else 2 ** len(kind)


class Lanes(types.Type):
    def __init__(self, dtype: Any, size: int) -> None:
        self.dtype, self.size = dtype, size
        super().__init__(f"Lanes({dtype}, {size})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.size))


def _address(context: Any, builder: Any, matrix: Any, args: Any, kinds: Any) -> Any:
    """Of matrix[row, column], from the first three arguments. The matrix is contiguous."""
    array = context.make_array(matrix)(context, builder, args[0])
    row, column = (context.cast(builder, args[i], kinds[i], types.intp) for i in (1, 2))
    return builder.gep(array.data, [builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)])


def _pick(builder: Any, vector: Any, positions: Any) -> Any:
    positions = list(positions)
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT32, len(positions)), positions))


def _widen(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """A number fills all lanes; a shorter vector gives each of its lanes to a run of neighbouring ones."""
    if not isinstance(kind, Lanes):
        value = context.cast(builder, value, kind, lanes.dtype)
        value = builder.insert_element(ir.Constant(ir.VectorType(value.type, 1), ir.Undefined), value, _INT32(0))
    return _pick(builder, value, (lane * value.type.count // lanes.size for lane in range(lanes.size)))


def _lanewise(build: Callable[..., Any], *kinds: Any) -> Any:
    lanes = max((kind for kind in kinds if isinstance(kind, Lanes)), key=lambda kind: kind.size)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return build(builder, *(_widen(context, builder, *pair, lanes) for pair in zip(args, kinds, strict=True)))

    return lanes(*kinds), generate


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    suffix = f"v{kind.count}f{32 if kind.element == ir.FloatType() else 64}"
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), vectors)


@intrinsic(prefer_literal=True)
def filled(_: Any, like: Any, value: Any, size: Any) -> Any:
    """`value` in every lane, with the precision of the array `like`."""
    lanes = Lanes(like.dtype, _size(size))
    return lanes(like, value, size), lambda context, builder, _, args: _widen(context, builder, args[1], value, lanes)


@intrinsic(prefer_literal=True)
def load(_: Any, matrix: Any, row: Any, column: Any, size: Any) -> Any:
    lanes = Lanes(matrix.dtype, _size(size))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, vector = _address(context, builder, matrix, args, signature.args), context.get_value_type(lanes)
        return builder.load(builder.bitcast(address, vector.as_pointer()), align=4, typ=vector)

    return lanes(matrix, row, column, size), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, matrix, args, signature.args)
        builder.store(args[3], builder.bitcast(address, args[3].type.as_pointer()), align=4)

    return types.none(matrix, row, column, lanes), generate


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any, size: Any) -> Any:
    """Ask the cache for what `load` will want."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = builder.bitcast(_address(context, builder, matrix, args, signature.args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for bit in range(0, _size(size) * matrix.dtype.bitwidth, _CACHE_LINE_BITS):
            builder.call(function, [builder.gep(start, [_INT32(bit // 8)]), _INT32(0), _INT32(3), _INT32(1)])

    return types.none(matrix, row, column, size), generate


@intrinsic(prefer_literal=True)
def run_sums(_: Any, lanes: Any, runs: Any) -> Any:
    """Cut the vector into `runs` equal parts, and sum each."""
    sums = Lanes(lanes.dtype, _size(runs))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while (size := vector.type.count) > sums.size:
            vector = builder.fadd(_pick(builder, vector, range(0, size, 2)), _pick(builder, vector, range(1, size, 2)))
        return vector

    return sums(lanes, runs), generate


@intrinsic
def if_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _lanewise(lambda ll, a, b, *ways: ll.select(ll.fcmp_ordered(">", a, b), *ways), a, b, then, otherwise)


@intrinsic
def if_equal(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _lanewise(lambda ll, a, b, *ways: ll.select(ll.fcmp_ordered("==", a, b), *ways), a, b, then, otherwise)


@intrinsic
def exp_of_negative(_: Any, lanes: Any) -> Any:
    """e**x for x <= 0. Single precision takes 2**k times a Taylor series, since LLVM would call libm lane by lane."""

    def build(builder: Any, x: Any) -> Any:
        def constant(value: float, kind: Any = x.type) -> Any:
            return ir.Constant(kind, [value] * kind.count)

        if lanes.dtype == types.float64:
            return _call(builder, "exp", x)
        power = _call(builder, "rint", builder.fmul(x, constant(1 / math.log(2))))
        rest = x
        for part in (0.693359375, math.log(2) - 0.693359375):  # the first part multiplies without rounding
            rest = _call(builder, "fmuladd", power, constant(-part), rest)
        series = constant(1 / math.factorial(7))
        for order in range(6, -1, -1):
            series = _call(builder, "fmuladd", series, rest, constant(1 / math.factorial(order)))
        whole = ir.VectorType(_INT32, lanes.size)
        exponent = builder.shl(builder.add(builder.fptosi(power, whole), constant(127, whole)), constant(23, whole))
        # Anything smaller would lead to subnormal numbers, which are a hundred times slower.
        negligible = builder.fcmp_ordered("<", x, constant(-60.0))
        return builder.select(negligible, constant(0.0), builder.fmul(series, builder.bitcast(exponent, x.type)))

    return _lanewise(build, lanes)


@intrinsic
def noise(_: Any, like: Any, position: Any, key: Any, size: Any) -> Any:
    """Whole numbers below 2**24, each a hash of the key and of its position, which counts on from lane to lane."""
    lanes = Lanes(like.dtype, _size(size))

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        words = ir.VectorType(_INT32, lanes.size)

        def word(value: Any) -> Any:
            return _widen(context, builder, value, types.int64, Lanes(types.int32, lanes.size))

        bits = builder.add(word(builder.add(args[1], args[2])), ir.Constant(words, list(range(lanes.size))))
        bits = builder.xor(
            builder.mul(bits, ir.Constant(words, 0x2C1B3C6D)), word(builder.lshr(args[2], args[2].type(31)))
        )
        for shift, factor in ((16, 0x7FEB352D), (15, 0x297A2D39)):
            bits = builder.xor(bits, builder.lshr(bits, ir.Constant(words, shift)))
            bits = builder.mul(bits, ir.Constant(words, factor))
        return builder.sitofp(builder.lshr(bits, ir.Constant(words, 8)), context.get_value_type(lanes))

    return lanes(like, types.int64, types.int64, size), generate


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)), a, b)

    @overload(operation, jit_options={"forceinline": True})
    def choose(a: Any, b: Any) -> Any:
        if isinstance(a, Lanes) or isinstance(b, Lanes):

            def implementation(a: Any, b: Any) -> Any:
                return apply(a, b)

            return implementation
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
