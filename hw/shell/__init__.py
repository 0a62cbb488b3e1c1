"""What every core has around its datapath: ports, commands, and the AXI wrapper."""
