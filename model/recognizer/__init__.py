"""The hypercolumn recognizer of Janßen, Kopecz and Mallot (1990), in the gateware's integer arithmetic."""
