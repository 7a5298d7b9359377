"""Unity scenes as worlds, through ML-Agents."""
