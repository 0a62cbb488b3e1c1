"""The image memory's datapath, and what its two engines share. docs/gateware.md explains the terms."""
