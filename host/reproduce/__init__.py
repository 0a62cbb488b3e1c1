"""Both papers' experiments, and those that they left open. Each module has `run(folder, seed, quick)`."""
