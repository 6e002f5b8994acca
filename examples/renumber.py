"""Renumbers a graph with METIS, so that most edges stay within a rank.

Usage: renumber.py GRAPH.npz PARTS OUT.npz. Both files hold `src` and `dst`. The new one also holds
`order`: features become `x[order]`, and a result goes back by `old[order] = new`.
"""

import sys

import numpy as np
import pymetis
import scipy.sparse

graph = np.load(sys.argv[1])
src, dst = graph["src"], graph["dst"]
nodes = int(graph.get("num_nodes", max(src.max(), dst.max()) + 1))

# METIS takes a symmetric graph without self-loops. Weighing nodes by their edges balances those.
directed = scipy.sparse.csr_array((src != dst, (src, dst)), shape=(nodes, nodes))
links = directed + directed.T
_, parts = pymetis.part_graph(
    int(sys.argv[2]),
    pymetis.CSRAdjacency(links.indptr, links.indices),
    vweights=np.bincount(dst, minlength=nodes),
)
order = np.argsort(parts, kind="stable")
numbers = np.argsort(order)
np.savez(sys.argv[3], src=numbers[src], dst=numbers[dst], order=order)
