"""A processor instruction that Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import extending

intrinsic: Any = extending.intrinsic  # its own type counts the context, which callers do not pass


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> tuple[Any, Any]:
    """In compiled code: the place of an integer's lowest set bit."""
    return bits(bits), lambda context, builder, signature, args: builder.cttz(args[0], ir.IntType(1)(0))
