"""The evidence stage (docs/evidence.md): logic counts at each pixel, and a program holds the counts to the rules."""
