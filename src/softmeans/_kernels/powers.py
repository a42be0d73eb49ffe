"""Logarithms, exponentials and powers on lanes, where libm would work one value at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from softmeans._kernels.compiler import stage
from softmeans._kernels.lanes import FUSE, Lanes, on_lanes, select, sqrt
from softmeans._kernels.strips import Strip

LN2 = math.log(2)


class _Emitter:
    """Writes log2 and exp2 for one vector type, as polynomials on the fields of the float."""

    def __init__(self, builder: Any, vector: Any) -> None:
        self.builder, self.vector = builder, vector
        self.double = isinstance(vector.element, ir.DoubleType)
        self.format: Any = np.finfo(np.float64 if self.double else np.float32)
        self.bits = ir.VectorType(ir.IntType(self.format.bits), vector.count)

    def real(self, value: Any) -> Any:
        return ir.Constant(self.vector, [float(value)] * self.vector.count)

    def integer(self, value: int) -> Any:
        return ir.Constant(self.bits, [int(value)] * self.vector.count)

    def bits_of(self, value: float) -> int:
        return int(np.array(value, self.format.dtype).view(f"i{self.format.bits // 8}"))

    @property
    def rounder(self) -> float:
        """Adding this rounds a small number and leaves it, as an integer, in the low bits."""
        return 1.5 * 2.0**self.format.nmant

    def polynomial(self, x: Any, function: Callable[..., Any], degree: int, domain: Any) -> Any:
        fit = np.polynomial.Chebyshev.interpolate(function, degree, domain)
        terms = [self.real(c) for c in fit.convert(kind=np.polynomial.Polynomial).coef]
        # Estrin's scheme: its pairs are independent, where Horner's steps wait on each other.
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            unpaired = terms[-1:] if len(terms) % 2 else []
            terms = [self.multiply_add(high, x, low) for low, high in pairs] + unpaired
            x = self.builder.fmul(x, x)
        return terms[0]

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        return self.builder.fadd(self.builder.fmul(a, b, flags=FUSE), c, flags=FUSE)

    def log2(self, x: Any) -> Any:
        """With x = 2^e f and f near 1: e + 2 atanh(s) / ln 2, where s = (f - 1) / (f + 1)."""
        b, width = self.builder, self.integer(self.format.nmant)
        bits = b.bitcast(x, self.bits)
        e = b.ashr(b.sub(bits, self.integer(self.bits_of(math.sqrt(0.5)))), width)
        f = b.bitcast(b.sub(bits, b.shl(e, width)), self.vector)
        shifted = b.bitcast(b.add(e, self.integer(self.bits_of(self.rounder))), self.vector)
        s = b.fdiv(b.fsub(f, self.real(1)), b.fadd(f, self.real(1)))
        series = self.polynomial(
            b.fmul(s, s),
            lambda z: 2 / LN2 * np.arctanh(np.sqrt(z)) / np.sqrt(z),
            degree=6 if self.double else 2,
            domain=(0, 0.0295),
        )
        whole = b.fsub(shifted, self.real(self.rounder))
        return self.multiply_add(s, series, whole)

    def exp2(self, x: Any, minus_one: bool = False) -> Any:
        """With x = n + f and n whole: 2^n + 2^n (2^f - 1)."""
        b = self.builder
        # Flushing well above the smallest float keeps slow subnormals out, here and later.
        tiny = b.fcmp_ordered("<", x, self.real(0.8 * self.format.minexp))
        x = b.select(tiny, self.real(0), x)
        shifted = b.fadd(x, self.real(self.rounder))
        f = b.fsub(x, b.fsub(shifted, self.real(self.rounder)))
        exponent = b.shl(b.bitcast(shifted, self.bits), self.integer(self.format.nmant))
        scale = b.bitcast(b.add(exponent, self.integer(self.bits_of(1))), self.vector)
        series = self.polynomial(
            f, lambda z: np.expm1(LN2 * z) / z, degree=9 if self.double else 5, domain=(-0.5, 0.5)
        )
        base = b.fsub(scale, self.real(1)) if minus_one else scale
        result = self.multiply_add(b.fmul(scale, f), series, base)
        huge = b.fcmp_ordered(">", x, self.real(self.format.maxexp - 1))
        result = b.select(huge, self.real(math.inf), result)
        return b.select(tiny, self.real(-minus_one), result)


@on_lanes(lambda builder, x: _Emitter(builder, x.type).log2(x))
def log2(x: Lanes) -> Lanes:
    """For x > 0. Zero gives a large negative number, so that 0 * log2(0) is 0."""
    return math.log2(x) if x > 0 else -1023.0


@on_lanes(lambda builder, x: _Emitter(builder, x.type).exp2(x))
def exp2(x: Lanes) -> Lanes:
    return 2.0**x if x < 1024 else math.inf


@on_lanes(lambda builder, x: _Emitter(builder, x.type).exp2(x, minus_one=True))
def exp2m1(x: Lanes) -> Lanes:
    """2^x - 1, accurate near x = 0."""
    return math.expm1(LN2 * x) if x < 1024 else math.inf


@stage
def any_power(x: Lanes, exponent: float) -> Lanes:
    """x to the ``exponent``, for x >= 0."""
    return select(x > 0, exp2(exponent * log2(x)), x)


@stage
def power(x: Lanes, exponent: float) -> Lanes:
    """The same, with short cuts for the exponents of m = 2, 1.5 and 3."""
    if exponent == 1:
        return x
    if exponent == 2:
        return x * x
    if exponent == 0.5:
        return sqrt(x)
    return any_power(x, exponent)


@stage
def power_each(values: Strip, exponent: float, out: Strip) -> None:
    """``power`` along a strip, possibly in place. Short loops overlap better than one long one."""
    if exponent == 1 or exponent == 2 or exponent == 0.5:
        for j in range(len(values)):
            out[j] = power(values[j], exponent)
    elif exponent == 4 or exponent == 5:
        for j in range(len(values)):
            square = values[j] * values[j]
            out[j] = square * square * values[j] if exponent == 5 else square * square
    else:
        for j in range(len(values)):
            out[j] = select(values[j] > 0, exponent * log2(values[j]), -math.inf)
        for j in range(len(values)):
            out[j] = exp2(out[j])
