"""A hash table from 64-bit hashes to integers, as a plain array that kernels can use and processes can map.

A row holds a key and its value. The table is open-addressed and at most half full, and key 0 marks a free row.
Only hashes are stored, so two strings with the same 63 bits count as one.
"""

from collections.abc import Sequence

import numpy as np

from textsim.kernels.arrays import Floats, Indices, offsets_of
from textsim.kernels.compiled import kernel

SEED = 0x2545F4914F6CDD1D
_FACTOR = 0x5851F42D4C957F2D


def table_of(keys: Sequence[bytes], values: Indices) -> Indices:
    """Each key's hash with its value. Of equal keys, the first counts."""
    return _filled(b"".join(keys), offsets_of([len(key) for key in keys]), values)


@kernel
def mix(state: int, letter: int) -> int:
    """The hash `state`, extended by one letter."""
    mixed = np.uint64(state ^ letter) * np.uint64(_FACTOR)  # Unsigned, because a signed overflow is undefined.
    return np.int64(mixed ^ (mixed >> np.uint64(32)))  # type: ignore[return-value]


@kernel
def extend_hash(state: int, letters: bytes, start: int, end: int) -> int:
    for position in range(start, end):
        state = mix(state, letters[position])
    return state


@kernel
def empty_table(entries: int) -> Indices:
    size = 2
    while size <= 2 * entries:
        size *= 2
    return np.zeros((size, 2), np.int64)


@kernel
def find_slot(table: Indices, state: int) -> int:
    """The row in which a hash is, or the free row in which it would go."""
    slot = (state >> 1) & (len(table) - 1)
    while table[slot, 0] and table[slot, 0] != state | 1:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def put(table: Indices, slot: int, state: int, value: int) -> None:
    table[slot, 0], table[slot, 1] = state | 1, value  # The lowest bit is set, so that no key is 0.


@kernel
def get(table: Indices, state: int, default: int) -> int:
    slot = find_slot(table, state)
    return int(table[slot, 1]) if table[slot, 0] else default


@kernel
def look_up(table: Indices, key: bytes) -> int:
    """The key's value, or -1."""
    return get(table, extend_hash(SEED, key, 0, len(key)), -1)


@kernel
def look_up_lines(table: Indices, lines: bytes, count: int) -> Indices:
    """`look_up` for each of `count` keys that each end in a line feed."""
    values, line, state = np.full(count, -1, np.int64), 0, SEED
    for letter in lines:
        if letter == ord("\n") and line < count:
            values[line] = get(table, state, -1)
            line, state = line + 1, SEED
        else:
            state = mix(state, letter)
    return values


@kernel
def grown(table: Indices) -> Indices:
    larger = np.zeros((2 * len(table), 2), np.int64)
    for old in range(len(table)):
        if table[old, 0]:
            put(larger, find_slot(larger, table[old, 0]), table[old, 0], table[old, 1])
    return larger


@kernel
def _filled(letters: bytes, offsets: Indices, values: Indices) -> Indices:
    table = empty_table(len(values))
    for number in range(len(values)):
        state = extend_hash(SEED, letters, offsets[number], offsets[number + 1])
        slot = find_slot(table, state)
        if not table[slot, 0]:
            put(table, slot, state, values[number])
    return table


@kernel
def merge_repeats(keys: Indices, weights: Floats, offsets: Indices) -> tuple[Indices, Floats, Indices]:
    """Within each text: the place of each distinct key that has a weight, its total weight, and the new offsets."""
    firsts, totals = np.empty(len(keys), np.int64), np.empty(len(keys), np.float32)
    slots, merged = np.empty(len(keys), np.int64), np.zeros(len(offsets), np.int64)
    longest, count = 0, 0
    for text in range(len(offsets) - 1):
        longest = max(longest, offsets[text + 1] - offsets[text])
    table = empty_table(2 * longest)
    for text in range(len(offsets) - 1):
        for entry in range(offsets[text], offsets[text + 1]):
            if weights[entry] > 0:
                state = mix(SEED, keys[entry])
                slot = find_slot(table, state)
                if not table[slot, 0]:
                    put(table, slot, state, count)
                    slots[count], firsts[count], totals[count] = slot, entry, 0
                    count += 1
                totals[table[slot, 1]] += weights[entry]
        merged[text + 1] = count
        for place in range(merged[text], count):  # Empties the table for the next text.
            table[slots[place], 0] = 0
    return firsts[:count], totals[:count], merged
