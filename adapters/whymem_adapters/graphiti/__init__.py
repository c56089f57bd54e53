"""Graphiti, on FalkorDB or Neo4j."""

from whymem.adapter import Adapter, Location
from whymem_adapters import _redis


def detect(location: Location) -> Adapter | None:
    if location.scheme in _redis.SCHEMES:
        from whymem_adapters.graphiti.falkordb import open_falkordb as open_graphs
    elif location.scheme in ("neo4j", "bolt"):
        from whymem_adapters.graphiti.neo4j import open_neo4j as open_graphs
    else:
        return None
    graphs = open_graphs(location)
    if graphs is None:
        return None
    from whymem_adapters.graphiti.adapter import recognise

    return recognise(graphs)
