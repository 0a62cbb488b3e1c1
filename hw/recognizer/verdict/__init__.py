"""The verdict: logic counts what two or three codes share, and a program holds the counts against the rules."""
