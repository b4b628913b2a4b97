"""Algorithms on directed graphs of IDs. None is recursive, and all accept cycles."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter

type Edge = tuple[str, str]  # child ID, parent ID


def traverse_breadth_first(start_nodes: Iterable[str], get_neighbors: Callable[[str], Iterable[str]]) -> list[str]:
    """Return the distinct `start_nodes` and all that `get_neighbors` reaches from them, nearest first."""
    queue = list(dict.fromkeys(start_nodes))
    visited = set(queue)
    for node in queue:
        for neighbor in get_neighbors(node):
            if neighbor not in visited:
                visited.add(neighbor)
                queue.append(neighbor)
    return queue


def group_connected_nodes(edges: Iterable[Edge]) -> list[list[str]]:
    """Return the connected components of the undirected graph of `edges`."""
    neighbors: dict[str, list[str]] = {}
    for first, second in edges:
        neighbors.setdefault(first, []).append(second)
        neighbors.setdefault(second, []).append(first)
    components = []
    visited: set[str] = set()
    for node in neighbors:
        if node not in visited:
            components.append(traverse_breadth_first([node], neighbors.__getitem__))
            visited.update(components[-1])
    return components


def _label_strong_components(parents: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Return the index of the strongly connected component of each node of the graph `parents`."""
    import numpy as np
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    indices = {node: index for index, node in enumerate(parents)}
    columns = [indices[parent] for node_parents in parents.values() for parent in node_parents]
    row_offsets = np.cumsum([0, *map(len, parents.values())])
    adjacency = csr_array((np.ones(len(columns)), columns, row_offsets), shape=(len(indices), len(indices)))
    _, labels = connected_components(adjacency, connection="strong")
    return dict(zip(parents, labels.tolist(), strict=True))


def _compute_reachability(parents: Mapping[str, Sequence[str]], bits: Mapping[str, int]) -> dict[str, int]:
    """Return for each node of the graph `parents` the union of the `bits` of itself and its ancestors."""
    components = _label_strong_components(parents)
    bitsets = dict.fromkeys(components.values(), 0)
    parent_components: dict[int, set[int]] = {component: set() for component in bitsets}
    for node, component in components.items():
        bitsets[component] |= bits.get(node, 0)
        parent_components[component].update(components[parent] for parent in parents[node])
        parent_components[component].discard(component)
    for component in TopologicalSorter(parent_components).static_order():
        for parent_component in parent_components[component]:
            bitsets[component] |= bitsets[parent_component]
    return {node: bitsets[component] for node, component in components.items()}


def select_most_specific(
    parents: Mapping[str, Sequence[str]], node_groups: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """Return each of `node_groups`, in order, without the nodes that are ancestors of another node of the group.

    `parents` maps every node to its parents. A group that would become empty, which takes a cycle, is kept whole.
    Ancestors are held as bitsets, so the cost is one integer operation for each edge.
    """
    compared_nodes = dict.fromkeys(node for group in node_groups.values() if len(group) > 1 for node in group)
    if not compared_nodes:
        return dict(node_groups)
    bits = {node: 1 << index for index, node in enumerate(compared_nodes)}
    reachability = _compute_reachability(parents, bits)

    def filter_group(group: list[str]) -> list[str]:
        ancestor_bits = 0
        for node in group:
            ancestor_bits |= reachability[node] ^ bits[node]
        return [node for node in group if not ancestor_bits & bits[node]] or group

    return {key: filter_group(group) if len(group) > 1 else group for key, group in node_groups.items()}
