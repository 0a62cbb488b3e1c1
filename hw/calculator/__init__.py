"""A small calculator, for arithmetic that comes once for each image and would not be worth logic of its own."""
