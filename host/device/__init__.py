"""Where a job runs: the model, a simulator, or a board on its serial link."""
