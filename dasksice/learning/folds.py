"""Folds and samples that follow the rows' content, never their position.

Throughout, `labels` are the strata to balance, `groups` are integer codes or None, and `keys` are
64-bit hashes of the rows' content. A *unit* is a set of rows that stays on one side of a split.
"""

import numpy as np

from dasksice.numerics.jit import jit

SAMPLED_PER_CLASS = 3
# Blank rows that recur in most groups would chain them into one unit and leave little to train on.
LARGEST_CHAIN_SHARE = 0.75


def assign_folds(
    labels: np.ndarray, groups: np.ndarray | None, keys: np.ndarray, count: int, seed: int = 0
) -> np.ndarray:
    """Each row's fold, from 0, with every label spread as evenly as whole units allow.

    No fold is empty, so there are fewer than `count` when there are fewer units.
    """
    if not len(keys):
        return np.zeros(0, np.int64)
    strata, units = codes(labels), _units(groups, keys)
    width = strata.max() + 1
    cells, cell_sizes = np.unique(units * width + strata, return_counts=True)
    cell_units, cell_strata = np.divmod(cells, width)
    sizes = np.bincount(units)
    order = np.lexsort((_draws(units, keys, seed), _sole_stratum(units, strata), -sizes))
    starts = np.searchsorted(cell_units, np.arange(len(sizes) + 1))
    count = min(count, len(sizes))
    # Integer costs, so that ties fall alike on every processor.
    rarity = 2**36 // np.bincount(strata)
    return _deal(order, starts, cell_strata, cell_sizes, rarity, count)[units]


def hold_out(
    labels: np.ndarray,
    groups: np.ndarray | None,
    keys: np.ndarray,
    share: float,
    repeats: int,
    seed: int = 0,
) -> list[np.ndarray]:
    """Masks of test rows, one a repeat: a random `share` of the units, stratified."""
    units = _units(groups, keys)
    strata = _sole_stratum(units, codes(labels))
    total = len(strata)
    wanted = max(1, min(round(share * total), total - 1))
    random = np.random.default_rng(seed)
    masks = []
    for _ in range(repeats):
        order = np.lexsort((_draws(units, keys, int(random.integers(2**63))), strata))
        evenly_spaced = (np.arange(wanted) * total + random.integers(total)) // wanted
        masks.append(np.isin(units, order[evenly_spaced]))
    return masks


def stratified_sample(labels: np.ndarray, keys: np.ndarray, size: int, seed: int = 0) -> np.ndarray:
    """Sorted positions of `size` rows, or of one row a class if there are more classes than that.

    Each class gives a few rows first; the rest are drawn uniformly. A row's draw depends on its
    key alone, so appended rows displace sampled ones but never bring in an old row.
    """
    if size >= len(keys):
        return np.arange(len(keys))
    strata, draws = codes(labels), _shuffled(keys, seed)
    order = np.lexsort((draws, strata))
    sizes = np.bincount(strata)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    priority = np.lexsort((strata, draws, np.minimum(ranks, SAMPLED_PER_CLASS)))
    return np.sort(priority[: max(size, len(sizes))])


def codes(values: np.ndarray) -> np.ndarray:
    """Number the distinct values from 0, in sorted order."""
    return np.unique(values, return_inverse=True)[1]


def _units(groups: np.ndarray | None, keys: np.ndarray) -> np.ndarray:
    """Codes of the groups, merged wherever they share a duplicate."""
    contents = codes(keys)
    if groups is None:
        return contents
    groups = codes(groups)
    holders = np.empty_like(groups)
    holders[contents] = groups
    shared = holders[contents] != groups
    if not shared.any():
        return groups

    from scipy.sparse import coo_array, csgraph

    count = groups.max() + 1
    links = coo_array((shared[shared], (groups[shared], holders[contents[shared]])), (count, count))
    chains = csgraph.connected_components(links, directed=False)[1][groups]
    too_long = np.bincount(chains) > LARGEST_CHAIN_SHARE * len(chains)
    return codes(np.where(too_long[chains], count + groups, chains))


def _sole_stratum(units: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The stratum of each unit, or -1 for a unit that has several."""
    sole = np.empty(units.max() + 1, np.int64)
    sole[units] = strata
    sole[units[sole[units] != strata]] = -1
    return sole


def _draws(units: np.ndarray, keys: np.ndarray, seed: int) -> np.ndarray:
    """A random number for each unit, fixed by its rows' content."""
    draws = np.zeros(units.max() + 1, np.uint64)
    np.add.at(draws, units, _shuffled(keys, seed))
    return draws


def _shuffled(keys: np.ndarray, seed: int) -> np.ndarray:
    """A seeded one-to-one scrambling of the keys (the SplitMix64 finaliser)."""
    mixed = np.asarray(keys, np.uint64) + np.uint64((int(seed) + 1) * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB
    return mixed ^ (mixed >> 31)


@jit
def _deal(
    order: np.ndarray,
    starts: np.ndarray,
    strata: np.ndarray,
    sizes: np.ndarray,
    rarity: np.ndarray,
    count: int,
) -> np.ndarray:
    """Give each unit in turn to the fold that has least of its strata, or else fewest rows.

    Unit `u` has `sizes[c]` rows of `strata[c]` for each `c` from `starts[u]` to `starts[u + 1]`.
    The choice is the one that adds least to the chi-squared statistic of folds against strata.
    """
    folds = np.zeros(len(order), np.int64)
    held = np.zeros((count, len(rarity)), np.int64)
    rows = np.zeros(count, np.int64)
    for unit in order:
        best, least = 0, 2**62
        for fold in range(count):
            cost = 0
            for cell in range(starts[unit], starts[unit + 1]):
                cost += sizes[cell] * held[fold, strata[cell]] * rarity[strata[cell]]
            if cost < least or (cost == least and rows[fold] < rows[best]):
                best, least = fold, cost
        folds[unit] = best
        for cell in range(starts[unit], starts[unit + 1]):
            held[best, strata[cell]] += sizes[cell]
            rows[best] += sizes[cell]
    return folds
