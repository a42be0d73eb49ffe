"""Every estimator, function and command beside its best peer, on many sizes and shapes.

python benchmarks/everything.py [CASE | GROUP | SHAPE ...]
"""

import itertools
import signal
import sys
import warnings
from collections import defaultdict

import everything_commands
import everything_estimators
import everything_functions
from everything_inputs import SHAPES, SIZES, Process, make_input
from timing import best_time, peak_megabytes, show

GROUPS = everything_estimators.GROUPS | everything_functions.GROUPS | everything_commands.GROUPS
# A peer is stopped once it has had these seconds, and three times ours. That leaves a bound.
PATIENCE = defaultdict(lambda: 0.2, usual=2.0)


class OutOfPatienceError(BaseException):
    """Not an Exception, which a peer might catch."""


def give_up(*_):
    raise OutOfPatienceError


def seconds(call, repeats=0):
    """The best of several calls if they are quick."""
    first = best_time(call, 1)
    repeats = max(repeats, min(int(0.05 / first), 10))
    return min(first, best_time(call, repeats)) if repeats else first


def peer_seconds(call, limit):
    """The time, and whether the peer was stopped. A peer that fails has no time."""
    # It repeats, since an exception inside a finaliser is ignored.
    signal.setitimer(signal.ITIMER_REAL, limit, 0.5)
    try:
        return seconds(call), False
    except OutOfPatienceError:
        return limit, True
    except (ValueError, ArithmeticError):
        return None, False
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def race(ours, peer, shape):
    """Our seconds, how many times longer the peer takes, and our peak megabytes."""
    # The first call may have to compile.
    time = seconds(ours, 1)
    if isinstance(ours, Process):
        return time, f"{seconds(peer) / time:.3g}", ours.megabytes
    theirs, stopped = peer_seconds(peer, max(PATIENCE[shape], 3 * time)) if peer else (None, False)
    ratio = f"{'>' * stopped}{theirs / time:.3g}" if theirs else "-"
    return time, ratio, peak_megabytes(ours) if shape == "tenfold" else None


def run(title, cases, shapes):
    table = defaultdict(dict)
    for (name, case), shape in itertools.product(cases.items(), shapes):
        if shape not in case.shapes:
            continue
        print(f"{name}, {shape}".ljust(40), end="\r", file=sys.stderr)
        try:
            for step, ours, peer in case.calls(make_input(shape, case.scale)):
                table[f"{name} {step}".strip()][shape] = race(ours, peer, shape)
        except ValueError as refusal:
            print(f"{name}, {shape}: {refusal}", file=sys.stderr)
    rows = []
    for name, results in table.items():
        row = {"case": name} | {s: f"{1e3 * t:.1f} ({x})" for s, (t, x, _) in results.items()}
        if results.keys() >= set(SIZES[1:]):
            usual, tenfold = results["usual"], results["tenfold"]
            row |= {"growth": tenfold[0] / usual[0], "peak MB": tenfold[2]}
        rows.append(row)
    show(f"{title}: milliseconds (how many times longer the peer takes)", rows)


def main(words):
    known = {*GROUPS, *SHAPES}.union(*GROUPS.values())
    if not known.issuperset(words):
        listing = [f"{title}: {' '.join(names)}" for title, names in GROUPS.items()]
        sys.exit("\n".join(["Choose from", f"shapes: {' '.join(SHAPES)}", *listing]))
    names = set(words) - set(SHAPES)
    for title, group in GROUPS.items():
        cases = {n: case for n, case in group.items() if not names or names & {n, title}}
        if cases:
            run(title, cases, [shape for shape in SHAPES if shape in words] or SHAPES)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, give_up)
    main(sys.argv[1:])
