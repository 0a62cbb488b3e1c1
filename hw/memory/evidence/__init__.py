"""The evidence stage (docs/evidence.md): logic counts at each pixel, and the calculator holds the counts to the rules."""
