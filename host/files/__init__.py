"""Reading and writing: pictures, archives, names and plots."""
