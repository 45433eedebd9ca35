"""How does data stay safe? The only code that writes, syncs, renames, maps or locks."""
