"""The serial link: any core behind two UART pins (docs/protocol.md)."""
