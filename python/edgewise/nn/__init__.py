"""Layers for PyTorch that take the arguments and the `state_dict` of PyTorch Geometric's.

Wherever PyG takes `edge_index`, they also take a `Graph`.
"""

# A program that torch.export has saved can be loaded only once its operators are defined.
import edgewise._staging.operators
import edgewise._torch_operators  # noqa: F401
from edgewise.nn._attention import GATConv, GATv2Conv
from edgewise.nn._convolutions import GCNConv, GINEConv, SAGEConv
from edgewise.nn._pyg import adopt_when_imported as _adopt_when_imported

__all__ = ["GATConv", "GATv2Conv", "GCNConv", "GINEConv", "SAGEConv"]

_adopt_when_imported([GATConv, GATv2Conv, GCNConv, GINEConv, SAGEConv])
